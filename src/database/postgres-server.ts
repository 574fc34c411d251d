import type { ClientConfig, Pool, PoolClient, PoolConfig, QueryResultRow } from 'pg';
import { describeError, PillionError } from '../errors';
import { ignore } from '../support/promises';
import { describeUrl } from './options';
import { QUERY_TIMEOUT_MS, queryInTime } from './query-in-time';

const CONNECT_TIMEOUT_MS = 5000;
const PROBE_MS = 10_000;
const OWN_CONNECTIONS = 4;

/** A query of Pillion's own that failed. `code` is Postgres's SQLSTATE, or the system's error code. */
export class DatabaseError extends PillionError {
  override name = 'DatabaseError';

  constructor(
    message: string,
    readonly code: string | undefined,
  ) {
    super(message);
  }
}

/** The primary or one replica. Nothing connects until it is used. */
export class PostgresServer {
  /** Host and port, without credentials. */
  readonly address: string;
  readonly #url: string;
  #jobPool: Pool | undefined;
  #ownPool: Pool | undefined;

  constructor(
    url: string,
    private readonly poolSize: number,
  ) {
    this.#url = url.trim();
    this.address = describeUrl(this.#url);
  }

  /** The pool for jobs. Their queries may take as long as they need. */
  get pool(): Pool {
    return (this.#jobPool ??= this.createPool({ max: this.poolSize }));
  }

  /** Runs a query of Pillion's own, in bounded time, on connections that jobs cannot use up. */
  async query<Row extends QueryResultRow>(text: string, values?: unknown[]): Promise<Row[]> {
    this.#ownPool ??= this.createPool({ max: OWN_CONNECTIONS, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
    try {
      return await queryInTime<Row>(this.#ownPool, text, values);
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** Listens on a connection of its own, until the function that it gives is called or the connection ends. */
  async listen(channel: string, onNotification: () => void, onEnd: () => void): Promise<() => void> {
    // The probes find a connection that has died without a word, and cost no query.
    const pool = this.createPool({ max: 1, query_timeout: QUERY_TIMEOUT_MS, keepAliveInitialDelayMillis: PROBE_MS });
    let client: PoolClient | undefined;
    const close = () => {
      client?.release(true);
      client = undefined;
    };
    try {
      client = await pool.connect();
      await client.on('notification', onNotification).query(`LISTEN ${client.escapeIdentifier(channel)}`);
      // Missing from pg's types. Listening must not keep the process alive.
      (client as PoolClient & { unref(): void }).unref();
      client.once('error', close).once('end', onEnd);
      return close;
    } catch (error) {
      close();
      throw this.explain(error);
    }
  }

  /** Closes the idle connections now, and the others as they are released. */
  close(): void {
    for (const pool of [this.#jobPool, this.#ownPool]) if (pool && !pool.ending) void pool.end();
    this.#jobPool = this.#ownPool = undefined;
  }

  private explain(error: unknown): DatabaseError {
    const { code } = error as { code?: string };
    return new DatabaseError(`PostgreSQL at ${this.address}: ${describeError(error).message || code}`, code);
  }

  private createPool(config: PoolConfig): Pool {
    // Loaded only now, so that a process which never uses Postgres does not pay for it.
    const pg = require('pg') as typeof import('pg');
    // A dropped connection fails the query on it. pg also emits it, which with no listener would end the process.
    class Client extends pg.Client {
      // Set on the pool, this timeout would also cut short a job's wait for a free connection.
      constructor(options?: ClientConfig) {
        super({ ...options, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
        this.on('error', ignore);
      }
    }
    const shared = { connectionString: this.#url, Client, allowExitOnIdle: true, keepAlive: true };
    return new pg.Pool({ ...shared, ...config }).on('error', ignore);
  }
}
