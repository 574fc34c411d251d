import { PillionError } from '../errors';
import type { DatabaseOptions } from './options';
import { PostgresServer } from './postgres-server';

const DEFAULT_POOL_SIZE = 10;

interface Servers {
  options: DatabaseOptions;
  primary: PostgresServer;
  replicas: PostgresServer[];
}

/** An instance's PostgreSQL servers, as the `database` option names them now. */
export class Database {
  private servers: Servers | undefined;
  private readonly assigned = new WeakMap<object, PostgresServer>();

  constructor(private readonly options: () => DatabaseOptions | undefined) {}

  get isConfigured(): boolean {
    return this.options() !== undefined;
  }

  get primary(): PostgresServer {
    return this.current().primary;
  }

  get replicas(): readonly PostgresServer[] {
    return this.isConfigured ? this.current().replicas : [];
  }

  /** Lets a job read from a replica. */
  assign(job: object, replica: PostgresServer): void {
    this.assigned.set(job, replica);
  }

  /** Where a job reads: the replica that it was assigned, or else the primary. */
  serverFor(job: object): PostgresServer {
    return this.assigned.get(job) ?? this.primary;
  }

  /** A later use connects again. */
  close(): void {
    if (this.servers) for (const server of [this.servers.primary, ...this.servers.replicas]) server.close();
  }

  private current(): Servers {
    const options = this.options();
    if (!options) throw new PillionError('No database is configured. Call configure({ database: { url } }) first.');
    if (this.servers?.options !== options) {
      this.close();
      const server = (url: string) => new PostgresServer(url, options.poolSize ?? DEFAULT_POOL_SIZE);
      this.servers = { options, primary: server(options.url!), replicas: (options.replicas ?? []).map(server) };
    }
    return this.servers;
  }
}
