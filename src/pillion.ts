import type { Logger } from 'pino';
import { Client } from './client/client';
import type { OutgoingJob } from './client/outgoing-job';
import { Producer } from './client/producer';
import { pushRaw, type RawJob } from './client/raw-push';
import { Database } from './database/database';
import { describeError, PillionError, show } from './errors';
import { EventStore } from './events/event-store';
import {
  callEach,
  type DeathHandler,
  type ErrorDetails,
  type ErrorHandler,
  Handlers,
  type LifecycleEvent,
} from './handlers';
import { LongJobs } from './iterable/long-jobs';
import { Chain } from './middleware/chain';
import { defaultClientMiddleware, defaultServerMiddleware } from './middleware/default-order';
import type { ClientMiddleware, ServerMiddleware } from './middleware/middleware';
import { Maintenance } from './middleware/organization-maintenance-mode/maintenance';
import { errorFields, Logging } from './observability/logging';
import { Metrics } from './observability/metrics/metrics';
import { Organizations } from './organizations/organizations';
import { type RedisAddress, resolveAddress } from './redis/address';
import { Connection } from './redis/connection';
import type { Job } from './server/job';
import type { Server } from './server/server';
import type { Options } from './settings/options';
import { Settings } from './settings/settings';
import { Router } from './worker/routing/router';
import { currentScope, runInScopeOf } from './worker/scope';

// Short enough that an enqueue can be sent again on a new connection before its caller is given up on.
const ENQUEUE_SILENCE_MS = 2000;

/** One Redis, with its settings, middleware and handlers. Instances share nothing. */
export class Pillion {
  /** The middleware around each enqueue. */
  readonly clientMiddleware = new Chain<OutgoingJob, ClientMiddleware>(() => defaultClientMiddleware(this));
  /** The middleware around each job's `perform`. */
  readonly serverMiddleware = new Chain<Job, ServerMiddleware>(() => defaultServerMiddleware(this), runInScopeOf);
  /** @internal What `on`, `onError` and `onDeath` have added. */
  readonly handlers = new Handlers();
  /** Its `registry` is for prom-client. */
  readonly metrics: Metrics = new Metrics(
    (error) => void this.reportError(error),
    () => [this.clientMiddleware.entries, this.serverMiddleware.entries],
  );
  /** `redis.run((redis) => ...)` sends commands to its Redis, on another connection than that of enqueues. */
  readonly redis = new Connection(() => this.redisAddress);
  /** @internal The PostgreSQL servers of the `database` option. */
  readonly database = new Database(() => this.settings.current.database);
  /** Tells whether an organization is under maintenance. */
  readonly organizations: Organizations;
  /** Takes organizations into and out of maintenance. */
  readonly maintenance = new Maintenance(this);
  /** @internal Says which queue a worker's jobs go to. */
  readonly router: Router;
  /** Subscribes workers to events, and publishes events to them. */
  readonly eventStore: EventStore = new EventStore(this);
  /** Cancels iterable jobs, and reads their progress. */
  readonly longJobs = new LongJobs(this.redis);
  /** @internal What the enqueue methods call. */
  readonly client: Client;
  private readonly producerConnection = new Connection(() => this.redisAddress, {
    silenceMs: ENQUEUE_SILENCE_MS,
    spins: true,
  });
  private readonly producer = new Producer(this.producerConnection);
  private readonly logging: Logging;
  private readonly servers = new Set<Server>();

  /** Here `options` win over the environment, or REDIS_URL would point a second instance at the first one's Redis. */
  constructor(options?: Options);
  /** @internal */
  constructor(options: Options, settings: Settings);
  constructor(
    options: Options = {},
    /** @internal */
    readonly settings = new Settings(['environment', 'file', 'code', 'flags']),
  ) {
    settings.set('code', options);
    this.logging = new Logging(settings);
    this.organizations = new Organizations(settings, this.database);
    this.router = new Router(settings);
    this.client = new Client(
      this.clientMiddleware,
      this.router,
      this.producer,
      (error) => void this.reportError(error),
    );
    settings.onChange(() => {
      this.client.reconsider();
      this.clientMiddleware.reconsider();
      this.serverMiddleware.reconsider();
    });
  }

  /** The `logger` option, or else Pillion's own. */
  get logger(): Logger {
    return this.logging.logger;
  }

  /** @internal Where its Redis is, with any password. */
  get redisAddress(): RedisAddress {
    return resolveAddress(this.settings.current.redis);
  }

  /** Sets options, and leaves the others as they are. A running server keeps those it started with. */
  configure(options: Options): void {
    this.settings.set('code', options);
    if (options.redis) this.disconnect();
  }

  /** Enqueues a job by class name. */
  push(job: RawJob): Promise<string | null> {
    return pushRaw(this.client, job);
  }

  /** Calls `handler` for each failed attempt of a job, and for errors of the runtime. */
  onError(handler: ErrorHandler): void {
    this.handlers.error.push(handler);
  }

  /** Calls `handler` when a job has failed for the last time. */
  onDeath(handler: DeathHandler): void {
    this.handlers.death.push(handler);
  }

  /** Startup hooks run in the order given; quiet and shutdown hooks in reverse. All are awaited. */
  on(event: LifecycleEvent, hook: () => unknown): void {
    if (!['startup', 'quiet', 'shutdown'].includes(event)) {
      throw new PillionError(`There is no event ${show(event)}. Use 'startup', 'quiet' or 'shutdown'.`);
    }
    this.handlers[event].push(hook);
  }

  /** @internal Logs an error that is not a job's failure, and passes it to the error handlers. It never rejects. */
  async reportError(error: unknown): Promise<void> {
    const job = currentScope()?.job;
    (job?.logger ?? this.logger).error(errorFields(error), describeError(error).message);
    await this.callErrorHandlers(error, { job, attempt: job?.attempt, willRetry: false });
  }

  /** @internal Awaits each error handler. One that fails is logged. */
  callErrorHandlers(error: unknown, details: ErrorDetails): Promise<void> {
    return callEach(this.handlers.error, [error, details], (failure) => {
      this.logger.error(errorFields(failure), 'An error handler failed');
    });
  }

  /** Starts running jobs inside this process. Signals are left to the application. */
  async start(): Promise<Server> {
    // Loaded only now, so that a process which only enqueues does not pay for it.
    const { Server } = require('./server/server') as typeof import('./server/server');
    const server = new Server(this, { embedded: true });
    this.servers.add(server);
    await server.start().catch((error: unknown) => {
      this.servers.delete(server);
      throw error;
    });
    return server;
  }

  /** Stops the servers that `start` started, waits for enqueues under way, and closes the connections. */
  async close(): Promise<void> {
    await Promise.all([...this.servers].map((server) => server.stop()));
    this.servers.clear();
    await this.client.drain();
    await this.producer.drain();
    this.database.close();
    this.disconnect();
  }

  private disconnect(): void {
    this.redis.disconnect();
    this.producerConnection.disconnect();
  }
}
