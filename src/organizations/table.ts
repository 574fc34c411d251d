import type { Database } from '../database/database';
import { DatabaseError } from '../database/postgres-server';
import { SPELLINGS } from './ids';
import { hasIntegerStates, type StateValue, type TableLayout } from './options';
import type { KnownState, OrganizationRow, OrganizationSource, OrganizationState } from './source';
import { CHANNEL, sqlNames } from './sql-names';

const UNDEFINED_COLUMN = '42703';
const REMEDIES: Record<string, string | undefined> = {
  '42P01': 'Create it with "pillion org setup", or name yours in organizations.table',
  [UNDEFINED_COLUMN]: 'Check organizations.idColumn and organizations.stateColumn',
  '42883': "Check organizations.idType and organizations.states against the columns' types",
  '22P02': 'Check organizations.states',
};

/** The organizations table, always read from the primary. */
export class OrganizationTable implements OrganizationSource {
  readonly keyOf: (id: string) => string | undefined;
  private readonly names: ReturnType<typeof sqlNames>;
  private readonly values: Record<KnownState, StateValue>;
  private readonly statesByValue: Map<string, KnownState>;
  /** The condition that picks the row whose id is the first parameter. */
  private readonly hasId: string;

  constructor(
    private readonly database: Database,
    private readonly layout: TableLayout,
  ) {
    const { active, maintenanceInitialization, maintenance } = layout.states;
    this.keyOf = SPELLINGS[layout.idType];
    this.names = sqlNames(layout);
    this.values = { active, maintenance_initialization: maintenanceInitialization, maintenance };
    this.statesByValue = new Map(
      Object.entries(this.values).map(([state, value]) => [`${value}`, state as KnownState]),
    );
    this.hasId = `${this.names.id} = $1::${layout.idType}`;
  }

  async idsInMaintenance(): Promise<string[]> {
    const { table, id, state } = this.names;
    // The casts make a column of another type fail the query. It would otherwise match no job, and enforce nothing.
    const cast = hasIntegerStates(this.layout) ? '::bigint' : '';
    const rows = await this.query<{ id: string }>(
      `SELECT ${id}::text AS id FROM ${table}
       WHERE ${state} IN ($1${cast}, $2${cast}) AND ${id} IS DISTINCT FROM NULL::${this.layout.idType}`,
      [this.values.maintenance_initialization, this.values.maintenance],
    );
    return rows.map((row) => row.id);
  }

  async statesOf(ids: readonly string[]): Promise<Map<string, OrganizationState>> {
    const { table, id, state } = this.names;
    const rows = await this.query<{ id: string; state: string }>(
      `SELECT ${id}::text AS id, ${state}::text AS state FROM ${table} WHERE ${id} = ANY($1::${this.layout.idType}[])`,
      [ids],
    );
    return new Map(rows.map((row) => [row.id, this.statesByValue.get(row.state) ?? 'other']));
  }

  async find(id: string): Promise<OrganizationRow | null> {
    // On the jobs' pool: however many jobs ask, the reads that decide on maintenance do not wait behind them.
    const sql = `SELECT * FROM ${this.names.table} WHERE ${this.hasId}`;
    return (await this.database.primary.pool.query<OrganizationRow>(sql, [id])).rows[0] ?? null;
  }

  async move(id: string, from: KnownState, to: KnownState): Promise<boolean> {
    const { table, state } = this.names;
    const moved = await this.query(
      `UPDATE ${table} SET ${state} = $3 WHERE ${this.hasId} AND ${state} = $2 RETURNING pg_notify('${CHANNEL}', '')`,
      [id, this.values[from], this.values[to]],
    );
    return moved.length > 0;
  }

  async versionOf(id: string): Promise<string | undefined> {
    try {
      const sql = `SELECT xmin::text FROM ${this.names.table} WHERE ${this.hasId}`;
      return (await this.query<{ xmin: string }>(sql, [id]))[0]?.xmin;
    } catch (error) {
      // A view has no xmin.
      if ((error as DatabaseError).code === UNDEFINED_COLUMN) return undefined;
      throw error;
    }
  }

  listen(onChange: () => void, onEnd: () => void): Promise<() => void> {
    return this.database.primary.listen(CHANNEL, onChange, onEnd);
  }

  private async query<Row extends object>(sql: string, values: unknown[]): Promise<Row[]> {
    try {
      return await this.database.primary.query<Row>(sql, values);
    } catch (error) {
      if (!(error instanceof DatabaseError)) throw error;
      const remedy = REMEDIES[error.code ?? ''];
      throw remedy ? new DatabaseError(`${error.message}. ${remedy}.`, error.code) : error;
    }
  }
}
