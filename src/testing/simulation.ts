import { jobClassOf } from '../active-job/wrapper';
import type { Outbox } from '../client/client';
import type { OutgoingJob } from '../client/outgoing-job';
import { PillionError } from '../errors';
import type { ApplicationEvent } from '../events/event';
import type { Pillion } from '../pillion';
import { type Fate, isFailure } from '../server/fate';
import { ignore } from '../support/promises';
import { organizationIdOf } from '../worker/context';
import type { WorkerDefinition } from '../worker/definition';
import { registry } from '../worker/registry';
import { MemoryOrganizations } from './memory-organizations';
import type { StoredJob } from './recorded-job';
import { nextGeneration, runJob } from './run-job';

/** Which jobs `drain` runs. */
export interface DrainOptions {
  /** Whether jobs that are due later run too. Default: true. */
  scheduled?: boolean;
  /** Whether a failed job is retried at once, as often as its worker allows. Default: false. */
  retries?: boolean;
}

/** Stands in for Redis and a server: it keeps the jobs that are enqueued, and runs them when told to. */
export class Simulation implements Outbox {
  /** Enqueued and scheduled jobs, oldest first. */
  readonly waiting = new Set<StoredJob>();
  /** Held jobs, each with its organization. */
  readonly held = new Map<StoredJob, string | undefined>();
  readonly published: ApplicationEvent[] = [];
  readonly organizations: MemoryOrganizations;
  /** Told of each job that is enqueued. */
  readonly listeners = new Set<(job: StoredJob) => void>();
  private readonly intercepted = new WeakMap<OutgoingJob, (job: StoredJob) => void>();
  private readonly lastOfBulk = new WeakMap<object, Promise<void>>();

  constructor(
    private readonly pillion: Pillion,
    private readonly isInline: boolean,
  ) {
    this.organizations = new MemoryOrganizations(pillion.organizations, (id) => this.resume(id));
  }

  add(job: OutgoingJob): Promise<void> {
    const stored = this.store(job);
    const intercept = this.intercepted.get(job);
    if (intercept) return Promise.resolve(intercept(stored));
    for (const listener of this.listeners) listener(stored);
    if (!this.isInline || !stored.worker.workerClass) {
      this.waiting.add(stored);
      return Promise.resolve();
    }
    const turn = (job.bulk && this.lastOfBulk.get(job.bulk)) ?? Promise.resolve();
    const finished = turn.then(() => this.run(stored)).then(ignore, (error) => void (job.error = error as Error));
    if (job.bulk) this.lastOfBulk.set(job.bulk, finished);
    return finished;
  }

  /** Makes a job as an enqueue does, client middleware included, and neither keeps nor runs it. */
  async build(worker: WorkerDefinition, args: readonly unknown[]): Promise<StoredJob> {
    let built: StoredJob | undefined;
    const prepare = (job: OutgoingJob) => this.intercepted.set(job, (stored) => (built = stored));
    await this.pillion.client.enqueue({ worker, prepare }, args);
    if (built) return built;
    throw new PillionError(`A client middleware cancelled the job of ${worker.name}, so there is none to run.`);
  }

  async perform(worker: WorkerDefinition, args: readonly unknown[]): Promise<void> {
    await this.run(await this.build(worker, args));
  }

  /** The jobs that are held for an organization, oldest first. */
  heldFor(key: string): StoredJob[] {
    return [...this.held].flatMap(([job, id]) => (id !== undefined && this.organizations.keyOf(id) === key ? job : []));
  }

  private async resume(key: string): Promise<void> {
    const resumed = new Set(this.heldFor(key));
    for (const job of resumed) {
      this.held.delete(job);
      this.waiting.add(job);
    }
    if (this.isInline) await this.drain((job) => resumed.has(job), {});
  }

  private store(job: OutgoingJob): StoredJob {
    const json = job.encode();
    const name = jobClassOf({ class: job.field('class') as string, wrapped: job.field('wrapped') });
    const isOwn = job.worker.workerClass && job.worker.name === name;
    const worker = isOwn ? job.worker : (registry.find(name) ?? job.worker);
    job.status = 'enqueued';
    return { worker, queue: job.queue, json, at: job.at, storedAt: Date.now(), generation: nextGeneration() };
  }

  /** Runs the jobs that are wanted, and those that they enqueue, one at a time. Tells how many that was. */
  async drain(isWanted: (job: StoredJob) => boolean, { scheduled = true, retries }: DrainOptions): Promise<number> {
    const postponed = new Set<StoredJob>();
    let count = 0;
    // A loop over a Set also visits what is added meanwhile.
    for (const job of this.waiting) {
      const isDue = scheduled || (job.at ?? 0) <= Date.now();
      if (!job.worker.workerClass || !isDue || postponed.has(job) || !isWanted(job)) continue;
      this.waiting.delete(job);
      await this.run(job, { retries, postponed });
      count++;
    }
    return count;
  }

  /** Runs a job, keeps it if its fate says so, and throws its error if it failed. */
  async run(stored: StoredJob, { retries = false, postponed = new Set<StoredJob>() } = {}): Promise<Fate> {
    const { job, fate } = await runJob(this.pillion, stored);
    const again = (delaySeconds?: number): StoredJob => {
      const storedAt = Date.now();
      const at = delaySeconds === undefined ? undefined : storedAt + delaySeconds * 1000;
      const queue = fate.kind === 'retry' ? (job.payload.queue as string) : stored.queue;
      return { ...stored, queue, json: job.storedPayload(), at, storedAt, generation: stored.generation + 1 };
    };
    if (fate.kind === 'retry' && retries) return this.run(again(), { retries, postponed });
    if (isFailure(fate)) throw fate.error;
    if (fate.kind === 'held') this.held.set(again(), organizationIdOf(job));
    if (fate.kind === 'returned') return this.run(again(), { retries, postponed });
    if (fate.kind === 'deferred') {
      const next = again(fate.delaySeconds);
      this.waiting.add(next);
      postponed.add(next);
    }
    return fate;
  }
}
