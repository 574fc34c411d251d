import type { PostgresServer } from '../../database/postgres-server';
import type { Pillion } from '../../pillion';
import { ok, type Verdict, warning } from './finding';

const INDEXES_LED_BY = `SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
  WHERE indrelid = to_regclass($1) AND attname = $2 AND indisvalid`;

export async function checkServer(server: PostgresServer, role: 'primary' | 'replica'): Promise<Verdict[]> {
  const [row] = await server.query<{ version: string; standby: boolean }>(
    "SELECT current_setting('server_version') AS version, pg_is_in_recovery() AS standby",
  );
  const { version, standby } = row!;
  if (standby === (role === 'replica')) return [ok(`Connected to a ${role}, PostgreSQL ${version}.`)];
  return [warning(`What is configured as a ${role} is a ${standby ? 'replica' : 'primary'}. Check its URL.`)];
}

/** The lookups throw, with the remedy, where the table or a column is missing or of another type. */
export async function checkSchema({ organizations, database }: Pillion): Promise<Verdict[]> {
  const { source, layout } = organizations;
  await source.idsInMaintenance();
  await source.statesOf([]);
  // Loaded only now, because it brings pg with it.
  const { sqlNames } = require('../../organizations/sql-names') as typeof import('../../organizations/sql-names');
  const indexes = await database.primary.query(INDEXES_LED_BY, [sqlNames(layout).table, layout.stateColumn]);
  if (indexes.length > 0) return [ok(`The table ${layout.table} has its columns and its index.`)];
  return [warning(`${layout.table}.${layout.stateColumn} has no index. See pillion org setup --print.`)];
}
