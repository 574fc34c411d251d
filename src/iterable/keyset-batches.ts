import { PillionError } from '../errors';
import * as is from '../settings/rules';

/** A pg pool or client. */
export interface Queryable {
  query(text: string, values: unknown[]): Promise<{ rows: unknown[] }>;
}

/** A row's key as PostgreSQL prints it, which keeps every digit and microsecond. A list for a key of several columns. */
export type KeysetCursor = string | readonly string[];

/** Which rows `keysetBatches` reads, and in what order. */
export interface KeysetOptions {
  /** A table's name, or `schema.table`. */
  table: string;
  /** Where to continue. Undefined starts at the beginning. */
  after: KeysetCursor | undefined;
  /** The columns to order by. Together they must be unique and never null. Default: `id`. */
  key?: string | readonly string[];
  /** Default: all. */
  columns?: readonly string[];
  /** An SQL condition, with `$1`, `$2` and so on for `values`. */
  where?: string;
  values?: readonly unknown[];
  /** Default: 1,000. */
  batchSize?: number;
}

type KeyedRow = { [KEY_COLUMN]?: string[] };

const KEY_COLUMN = 'pillion_keyset_key';
const DEFAULT_BATCH_SIZE = 1000;

const names = is.rule(
  'a list of one or more column names',
  (value) => is.listOf(is.text).accepts(value) && (value as string[]).length > 0,
);

const RULES: is.Rules<KeysetOptions> = {
  table: is.required(is.text),
  after: is.rule('a cursor that keysetBatches gave', (value) => value !== null),
  key: is.either(is.text, names),
  columns: names,
  where: is.text,
  values: is.rule('a list', Array.isArray),
  batchSize: is.integer(1),
};

/** Reads a table in the order of a key, with one short query a batch, and gives `[rows, cursor]` for each. */
export async function* keysetBatches<Row extends object = Record<string, unknown>>(
  database: Queryable,
  options: KeysetOptions,
): AsyncGenerator<[rows: Row[], cursor: KeysetCursor]> {
  is.check('keysetBatches', options, RULES);
  if (!('after' in options)) throw new PillionError('keysetBatches: after is missing. Pass the cursor, or undefined.');
  const keyset = new Keyset(database, options);
  const { batchSize = DEFAULT_BATCH_SIZE } = options;
  let after = options.after === undefined ? undefined : [options.after].flat();
  if (after && after.length !== keyset.key.length) throw keyset.refusal('does not fit the cursor. Start a new job');
  await keyset.refuseNulls();

  for (;;) {
    // The one row too many shows whether there is a next batch, and whether the cursor would skip part of it.
    const rows = await keyset.rowsAfter(after, batchSize + 1);
    const next = rows.length > batchSize ? rows.pop() : undefined;
    after = rows.at(-1)?.[KEY_COLUMN];
    if (!after) return;
    if (next && after.every((part, index) => part === next[KEY_COLUMN]![index])) {
      throw keyset.refusal('is not unique, so rows would be skipped. Add the primary key to it');
    }
    for (const row of rows) delete row[KEY_COLUMN];
    yield [rows as Row[], after.length === 1 ? after[0]! : after];
    if (!next) return;
  }
}

/** The queries over one table and key. */
class Keyset {
  readonly key: string[];
  private readonly table: string;
  private readonly condition: string;
  private readonly values: unknown[];

  constructor(
    private readonly database: Queryable,
    private readonly options: KeysetOptions,
  ) {
    this.key = [options.key ?? 'id'].flat();
    this.table = options.table.split('.').map(quote).join('.');
    // On a line of its own, in case it ends in a comment.
    this.condition = `(${options.where ?? 'true'}\n)`;
    this.values = [...(options.values ?? [])];
  }

  async rowsAfter(after: readonly string[] | undefined, limit: number): Promise<KeyedRow[]> {
    const { table, condition, values } = this;
    const key = this.key.map(quote);
    const columns = this.options.columns?.map(quote).join(', ') ?? '*';
    const printed = key.map((column) => `${column}::text`).join(', ');
    const places = after?.map((_, index) => `$${values.length + index + 1}`).join(', ');
    const { rows } = await this.database.query(
      `SELECT ${columns}, ARRAY[${printed}] AS ${KEY_COLUMN} FROM ${table}
       WHERE ${condition} ${places ? `AND (${key.join(', ')}) > (${places})` : ''}
       ORDER BY ${key.join(', ')} LIMIT ${limit}`,
      [...values, ...(after ?? [])],
    );
    return rows as KeyedRow[];
  }

  /** No comparison finds a null. The catalog is asked first, which spares a NOT NULL key the search. */
  async refuseNulls(): Promise<void> {
    const { rows: nullable } = await this.database.query(
      'SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND attname = ANY($2) AND NOT attnotnull',
      [this.table, this.key],
    );
    if (nullable.length === 0) return;
    const isNull = (nullable as { attname: string }[]).map(({ attname }) => `${quote(attname)} IS NULL`).join(' OR ');
    const search = `SELECT FROM ${this.table} WHERE ${this.condition} AND (${isNull}) LIMIT 1`;
    if ((await this.database.query(search, this.values)).rows.length === 0) return;
    throw this.refusal(
      'is null in some rows, which would be skipped. Choose another key, or leave them out with where',
    );
  }

  refusal(problem: string): PillionError {
    return new PillionError(`keysetBatches: the key (${this.key.join(', ')}) of ${this.options.table} ${problem}.`);
  }
}

function quote(name: string): string {
  // Loaded only now, so that a process which never uses Postgres does not pay for it.
  return (require('pg') as typeof import('pg')).escapeIdentifier(name);
}
