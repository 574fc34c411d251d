import type { Pool } from 'pg';
import type { Logger } from 'pino';
import { Enqueuer } from '../client/enqueuer';
import { defaultInstance } from '../default-instance';
import { PillionError } from '../errors';
import type { Pillion } from '../pillion';
import type { Job } from '../server/job';
import type { ArgumentsOf, SafeArguments } from './arguments';
import type { Performer, WorkerClass } from './definition';
import type { JobOptions, WorkerDefaults } from './options';
import { registry } from './registry';
import { currentScope } from './scope';

type Args<Worker extends Performer> = SafeArguments<ArgumentsOf<Worker>>;

/** The base class of workers. Its enqueue methods resolve to the jid, or to null if middleware cancelled the job. */
export abstract class ApplicationWorker {
  /** Options that a base class gives its workers. The nearer class wins, and `@worker` wins over all. */
  static readonly workerDefaults: WorkerDefaults = {};

  /** Does the job. If it throws or rejects, the job has failed. Its parameters type the enqueue methods. */
  abstract perform(...args: never[]): unknown;

  /** The running job. Like the members below it comes from the async context, so it is right on a shared instance. */
  get job(): Job {
    const job = currentScope()?.job;
    if (job) return job;
    throw new PillionError('jid, logger, signal and job can be read only while a job is running. Enqueue the job.');
  }

  /** The job's id, which its retries keep. */
  get jid(): string {
    return this.job.jid;
  }

  /** A logger whose lines carry the job's class, jid and queue. */
  get logger(): Logger {
    return this.job.logger;
  }

  /** Aborted when the job's timeout or the shutdown timeout passes, or another process takes the job over. */
  get signal(): AbortSignal {
    return this.job.signal;
  }

  /** A pg pool that has seen every write made before the enqueue. `dataConsistency` lets it be a replica's. */
  get databasePool(): Pool {
    const { job } = this;
    return job.owner.database.serverFor(job).pool;
  }

  /** The primary's pg pool, for writes. */
  get primaryPool(): Pool {
    return this.job.owner.database.primary.pool;
  }

  /** Enqueues a job to run now. */
  static performAsync<W extends Performer>(this: WorkerClass<W>, ...args: Args<W>): Promise<string | null> {
    return enqueuerFor(this).performAsync(...args);
  }

  /** Enqueues a job to run after this many seconds. */
  static performIn<W extends Performer>(
    this: WorkerClass<W>,
    seconds: number,
    ...args: Args<W>
  ): Promise<string | null> {
    return enqueuerFor(this).performIn(seconds, ...args);
  }

  /** Enqueues a job to run at this time, or now if that has passed. */
  static performAt<W extends Performer>(this: WorkerClass<W>, time: Date, ...args: Args<W>): Promise<string | null> {
    return enqueuerFor(this).performAt(time, ...args);
  }

  /** Enqueues a job for each list of arguments. If any list is refused, none is enqueued. */
  static performBulk<W extends Performer>(
    this: WorkerClass<W>,
    argsOfEach: readonly Args<W>[],
  ): Promise<(string | null)[]> {
    return enqueuerFor(this).performBulk(argsOfEach);
  }

  /** The same enqueue methods, with other options. */
  static set<W extends Performer>(this: WorkerClass<W>, options: JobOptions): Enqueuer<ArgumentsOf<W>> {
    return enqueuerFor(this).set(options);
  }

  /** The same enqueue methods, on another instance than the default one. */
  static via<W extends Performer>(this: WorkerClass<W>, pillion: Pillion): Enqueuer<ArgumentsOf<W>> {
    return enqueuerFor(this).via(pillion);
  }
}

function enqueuerFor<W extends Performer>(workerClass: WorkerClass<W> | undefined): Enqueuer<ArgumentsOf<W>> {
  if (!workerClass) {
    throw new PillionError('An enqueue method was called without its class. Pass (id) => Worker.performAsync(id).');
  }
  return new Enqueuer(defaultInstance().client, registry.of(workerClass));
}
