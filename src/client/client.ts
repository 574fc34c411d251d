import { types } from 'node:util';
import { refuseReservedKeys } from '../active-job/arguments';
import { describeError, EnqueueError, PillionError, show } from '../errors';
import type { Chain } from '../middleware/chain';
import type { ClientMiddleware } from '../middleware/middleware';
import type { JsonObject } from '../protocol/json';
import { checkArguments, type StrictValue } from '../protocol/strict-json';
import { defined } from '../support/defined';
import type { WorkerDefinition } from '../worker/definition';
import { type JobOptions, toPayloadFields } from '../worker/options';
import type { Router } from '../worker/routing/router';
import { Fields } from './fields';
import { OutgoingJob } from './outgoing-job';

/** Where jobs go at the end of the client chain. */
export interface Outbox {
  /** Resolves once the job's `status` is final. It does not reject: a failure is recorded on the job. */
  add(job: OutgoingJob): Promise<void>;
}

export interface EnqueueRequest {
  worker: WorkerDefinition;
  options?: JobOptions;
  when?: { seconds: number } | { time: Date };
  /** Called with each job before the chain is, to add fields or steps. */
  prepare?: (job: OutgoingJob) => void;
}

/** Turns requests into jobs, and sends them through the client middleware to the outbox. */
export class Client {
  private workerFields = new WeakMap<WorkerDefinition, Fields>();
  /** The chains in which a middleware awaits something, so that the outbox may not have their jobs yet. */
  private readonly awaiting = new Set<Promise<unknown>>();

  constructor(
    private readonly chain: Chain<OutgoingJob, ClientMiddleware>,
    private readonly router: Router,
    public outbox: Outbox,
    private readonly reportError: (error: unknown) => void,
  ) {}

  /** Asks the router again where each worker goes. */
  reconsider(): void {
    this.workerFields = new WeakMap();
  }

  async enqueue(request: EnqueueRequest, args: readonly unknown[]): Promise<string | null> {
    const { worker } = request;
    const job = new OutgoingJob(worker, this.fieldsFor(request), checkFor(worker, args), dueTime(request));
    request.prepare?.(job);
    const waits: Promise<unknown>[] = [];
    this.send(job, waits);
    for (const wait of waits) await wait;
    this.notify(job);
    if (job.error) throw job.error;
    return jidIfEnqueued(job);
  }

  async enqueueBulk(request: EnqueueRequest, argsOfEach: readonly (readonly unknown[])[]): Promise<(string | null)[]> {
    const { worker } = request;
    if (!Array.isArray(argsOfEach) || argsOfEach.findIndex((args) => !Array.isArray(args)) !== -1) {
      throw new PillionError(`${worker.name}.performBulk takes a list of argument lists, such as [[1], [2]].`);
    }
    const fields = this.fieldsFor(request);
    const at = dueTime(request);
    // Only checked at first. Each is encoded when its turn comes, while Redis stores those before it.
    const jobs = argsOfEach.map(
      (args, index) => new OutgoingJob(worker, fields, checkBulkArguments(args, worker, index), at),
    );
    for (const middleware of this.chain.applyingTo(worker)) if (middleware.vet) vetAll(middleware, jobs);
    const waits: Promise<unknown>[] = [];
    const bulk = {};
    for (const job of jobs) {
      job.bulk = bulk;
      request.prepare?.(job);
      this.send(job, waits);
    }
    for (const wait of waits) await wait;
    for (const job of jobs) this.notify(job);
    if (jobs.some((job) => job.error)) throw bulkError(jobs);
    return jobs.map(jidIfEnqueued);
  }

  /** Resolves once every job enqueued so far has reached the outbox or been stopped. */
  async drain(): Promise<void> {
    await Promise.all(this.awaiting);
  }

  /** Adds to `waits` whatever must settle before the job's status is final. Jobs in one batch share one promise. */
  private send(job: OutgoingJob, waits: Promise<unknown>[]): void {
    let pushed: Promise<void> | undefined;
    job.encodeArgs();
    const chained = this.chain.run(job, () => {
      job.applyPayload();
      for (const middleware of this.chain.finishersOf(job.worker)) middleware.pushing!(job);
      pushed = this.outbox.add(job);
      if (waits.at(-1) !== pushed) waits.push(pushed);
      return pushed;
    });
    if (chained === pushed) return;
    const ended: Promise<unknown> = chained.then(
      () => this.awaiting.delete(ended),
      (error: unknown) => {
        job.error ??= error as Error;
        this.awaiting.delete(ended);
      },
    );
    this.awaiting.add(ended);
    waits.push(ended);
  }

  private notify(job: OutgoingJob): void {
    for (const middleware of this.chain.observersOf(job.worker)) {
      try {
        middleware.settled?.(job);
      } catch (error) {
        this.reportError(error);
      }
    }
  }

  private fieldsFor({ worker, options }: EnqueueRequest): Fields {
    let fields = this.workerFields.get(worker);
    if (!fields) {
      const { queue } = this.router.routeOf(worker);
      fields = new Fields({ class: worker.name, queue, retry: true, ...definedFields(worker.options) });
      this.workerFields.set(worker, fields);
    }
    return options ? fields.with({ ...definedFields(options), queue: options.queue ?? fields.get('queue') }) : fields;
  }
}

function definedFields(options: JobOptions): JsonObject {
  return defined(toPayloadFields(options));
}

function jidIfEnqueued(job: OutgoingJob): string | null {
  return job.status === 'enqueued' ? job.jid : null;
}

function checkFor(worker: WorkerDefinition, args: readonly unknown[]): StrictValue {
  const checked = checkArguments(args, worker.name);
  if (worker.options.activeJob) refuseReservedKeys(args, worker.name);
  return checked;
}

function checkBulkArguments(args: readonly unknown[], worker: WorkerDefinition, index: number): StrictValue {
  try {
    return checkFor(worker, args);
  } catch (error) {
    throw refusalAt(index, error);
  }
}

function vetAll(middleware: ClientMiddleware, jobs: readonly OutgoingJob[]): void {
  let index = 0;
  try {
    for (; index < jobs.length; index++) middleware.vet!(jobs[index]!);
  } catch (error) {
    throw refusalAt(index, error);
  }
}

function refusalAt(index: number, error: unknown): unknown {
  if (error instanceof PillionError) error.message += ` This is the job at index ${index}; none was enqueued.`;
  return error;
}

function bulkError(jobs: OutgoingJob[]): EnqueueError {
  const failed = jobs.filter((job) => job.error);
  const unknown = failed.filter(({ error }) => (error as EnqueueError).outcome === 'unknown');
  const concerned = unknown.length > 0 ? unknown : failed;
  const enqueued = jobs.map(jidIfEnqueued);
  const cause = concerned[0]!.error!;
  const error = new EnqueueError(
    `${enqueued.filter(Boolean).length} of ${jobs.length} jobs are known to be enqueued. ${describeError(cause).message}`,
    unknown.length > 0 ? 'unknown' : 'not_enqueued',
    // A middleware may have thrown after the push.
    concerned.filter((job) => job.status !== 'enqueued').map((job) => job.jid),
    enqueued,
  );
  return Object.assign(error, { cause });
}

// About 30 years. A larger delay is an epoch time that was meant for performAt.
const MAX_DELAY_SECONDS = 1e9;

function dueTime({ worker, when }: EnqueueRequest): number | undefined {
  if (!when) return undefined;
  const now = Date.now();
  if ('time' in when) {
    if (types.isDate(when.time) && !Number.isNaN(when.time.getTime())) return +when.time > now ? +when.time : undefined;
    throw new PillionError(`${worker.name}.performAt needs a valid Date first, not ${show(when.time)}.`);
  }
  if (typeof when.seconds === 'number' && when.seconds < MAX_DELAY_SECONDS) {
    return when.seconds > 0 ? now + when.seconds * 1000 : undefined;
  }
  throw new PillionError(
    `${worker.name}.performIn needs a delay in seconds first, not ${show(when.seconds)}. For a point in time use performAt.`,
  );
}
