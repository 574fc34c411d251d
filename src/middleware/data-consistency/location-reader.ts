import { setImmediate as nextTurn } from 'node:timers/promises';
import type { PostgresServer } from '../../database/postgres-server';
import { describeError, PillionError } from '../../errors';
import { Patience } from '../../support/patience';
import { runOutsideScope } from '../../worker/scope';

// Doing without a location is always safe, so nobody waits long for one.
const PATIENCE_MS = 2000;
const REST_AFTER_FAILURE_MS = 5000;

/** Reads one server's WAL location, with one query at a time however many ask. */
export class LocationReader {
  private upcoming: Promise<string | undefined> | undefined;
  private latest: Promise<unknown> | undefined;
  private restsUntil = 0;

  constructor(
    private readonly server: PostgresServer,
    /** Gives a row with the text `location`, or none if the server has the wrong role. */
    private readonly source: { sql: string; role: string },
    private readonly warn: (problem: string) => void,
  ) {}

  /** The answer to a query that starts after this call, or undefined if the server is failing. It never rejects. */
  read(): Promise<string | undefined> {
    return (this.upcoming ??= runOutsideScope(() => this.readAfter(this.latest)));
  }

  private async readAfter(earlier: Promise<unknown> | undefined): Promise<string | undefined> {
    await (earlier ?? nextTurn());
    this.latest = this.upcoming;
    this.upcoming = undefined;
    try {
      return performance.now() < this.restsUntil ? undefined : await this.query();
    } catch (error) {
      this.restsUntil = performance.now() + REST_AFTER_FAILURE_MS;
      this.warn(describeError(error).message);
      return undefined;
    } finally {
      this.latest = undefined;
    }
  }

  private async query(): Promise<string> {
    const { server, source } = this;
    const { promise: rows, resolve, reject } = Promise.withResolvers<{ location: string }[]>();
    const patience = new Patience(PATIENCE_MS, () =>
      reject(new PillionError(`PostgreSQL at ${server.address} did not answer within ${PATIENCE_MS} ms`)),
    );
    server.query<{ location: string }>(source.sql).then(resolve, reject);
    const [row] = await rows.finally(() => patience.cancel());
    if (row?.location) return row.location;
    throw new PillionError(`PostgreSQL at ${server.address} is not a ${source.role}. Check the database option`);
  }
}
