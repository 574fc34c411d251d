import type { Connection, Pool, PoolClient, QueryResultRow } from 'pg';
import { Patience } from '../support/patience';
import { ignore } from '../support/promises';

export const QUERY_TIMEOUT_MS = 5000;
/** The end of that time, in which the server can still say whether the query was cancelled or had finished. */
const CANCEL_MS = 500;
const QUERY_CANCELED = '57014';

/** What a cancel request needs, and pg's types leave out. */
interface Backend {
  host: string;
  port: number;
  processID: number;
  secretKey: number;
}

interface CancelConnection extends Connection {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processID: number, secretKey: number): void;
}

/**
 * Runs a query, and cancels it if it takes too long. pg's `query_timeout` only hangs up: behind a lock each such query
 * would keep one of the server's connections, and an update that was reported as failed would happen later. PgBouncer
 * refuses a `statement_timeout` among a connection's parameters.
 */
export async function queryInTime<Row extends QueryResultRow>(pool: Pool, text: string, values?: unknown[]) {
  const client = await pool.connect();
  const silence = Promise.withResolvers<never>();
  let cancelling: { connection: Connection; timer: NodeJS.Timeout } | undefined;
  const patience = new Patience(QUERY_TIMEOUT_MS - CANCEL_MS, () => {
    cancelling = { connection: requestCancel(client), timer: setTimeout(() => silence.reject(timeout()), CANCEL_MS) };
  });
  try {
    const { rows } = await Promise.race([client.query<Row>(text, values), silence.promise]);
    // A request that is still on its way would cancel the connection's next query.
    client.release(cancelling !== undefined);
    return rows;
  } catch (error) {
    client.release(true);
    throw cancelling && (error as { code?: string }).code === QUERY_CANCELED ? timeout() : error;
  } finally {
    patience.cancel();
    clearTimeout(cancelling?.timer);
    cancelling?.connection.stream.destroy();
  }
}

function timeout(): Error {
  return new Error(`the query reached its timeout of ${QUERY_TIMEOUT_MS / 1000} seconds`);
}

function requestCancel(client: PoolClient): Connection {
  const { host, port, processID, secretKey } = client as PoolClient & Backend;
  const connection = new (require('pg') as typeof import('pg')).Connection() as CancelConnection;
  connection.on('error', ignore).once('connect', () => connection.cancel(processID, secretKey));
  if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
  else connection.connect(port, host);
  return connection;
}
