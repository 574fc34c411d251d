import type { PostgresServer } from '../../database/postgres-server';
import { LocationReader } from './location-reader';
import { toOffset } from './wal-locations';

// Gives the replayed location in bytes. A promoted replica goes on reporting one, while its data goes another way.
// When the WAL ends with a page, as after a backup, the primary's location is past the next page's header. That is
// at most 40 bytes, in which no record ends, and without them an idle replica would seem behind for good.
const REPLICA = {
  sql: `SELECT (bytes + CASE WHEN bytes % current_setting('wal_block_size')::int = 0 THEN 40 ELSE 0 END)::text AS location
        FROM pg_wal_lsn_diff(pg_last_wal_replay_lsn(), '0/0') AS bytes WHERE pg_is_in_recovery()`,
  role: 'replica',
};

// Replay only moves forward, but a replica may go down, so an answer is not relied on for long.
const FRESH_MS = 250;

class Replica {
  private readonly reader: LocationReader;
  private replayed = { offset: -1n, staleAt: 0 };

  constructor(
    readonly server: PostgresServer,
    warn: (problem: string) => void,
  ) {
    this.reader = new LocationReader(server, REPLICA, warn);
  }

  isKnownToHave(offset: bigint): boolean {
    return this.replayed.offset >= offset && performance.now() < this.replayed.staleAt;
  }

  /** Asks the server. Undefined if it gives no answer. */
  async has(offset: bigint): Promise<boolean | undefined> {
    const location = await this.reader.read();
    this.replayed = { offset: location ? BigInt(location) : -1n, staleAt: performance.now() + FRESH_MS };
    return location ? this.replayed.offset >= offset : undefined;
  }
}

/** Finds replicas that have replayed the WAL far enough, and takes them in turn. */
export class Replicas {
  private readonly all: Replica[];
  private turn = 0;

  constructor(
    readonly servers: readonly PostgresServer[],
    warn: (problem: string) => void,
  ) {
    this.all = servers.map((server) => new Replica(server, warn));
  }

  /** `behind` if waiting may help, and `unavailable` if no replica answers. */
  async caughtUpTo(location: string): Promise<PostgresServer | 'behind' | 'unavailable'> {
    const offset = toOffset(location);
    const first = this.turn++ % this.all.length;
    let outcome: 'behind' | 'unavailable' = 'unavailable';
    for (const replica of [...this.all.slice(first), ...this.all.slice(0, first)]) {
      const hasIt = replica.isKnownToHave(offset) || (await replica.has(offset));
      if (hasIt) return replica.server;
      if (hasIt === false) outcome = 'behind';
    }
    return outcome;
  }
}
