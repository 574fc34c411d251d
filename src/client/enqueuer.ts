import type { Pillion } from '../pillion';
import { check } from '../settings/rules';
import { defined } from '../support/defined';
import type { SafeArguments } from '../worker/arguments';
import type { WorkerDefinition } from '../worker/definition';
import { JOB_RULES, type JobOptions } from '../worker/options';
import type { Client } from './client';

/** The enqueue methods of one worker. Each resolves once Redis has the job: to its jid, or to null if cancelled. */
export class Enqueuer<Args extends unknown[]> {
  /** @internal */
  constructor(
    private readonly client: Client,
    readonly worker: WorkerDefinition,
    private readonly options?: JobOptions,
  ) {}

  /** Enqueues a job to run now. */
  performAsync(...args: SafeArguments<Args>): Promise<string | null> {
    return this.client.enqueue({ worker: this.worker, options: this.options }, args);
  }

  /** Enqueues a job to run after this many seconds. */
  performIn(seconds: number, ...args: SafeArguments<Args>): Promise<string | null> {
    return this.client.enqueue({ worker: this.worker, options: this.options, when: { seconds } }, args);
  }

  /** Enqueues a job to run at this time, or now if that has passed. */
  performAt(time: Date, ...args: SafeArguments<Args>): Promise<string | null> {
    return this.client.enqueue({ worker: this.worker, options: this.options, when: { time } }, args);
  }

  /** One job for each list of arguments. If any list is refused, none is enqueued. */
  performBulk(argsOfEach: readonly SafeArguments<Args>[]): Promise<(string | null)[]> {
    return this.client.enqueueBulk({ worker: this.worker, options: this.options }, argsOfEach);
  }

  /** The same enqueue methods, with other options. */
  set(options: JobOptions): Enqueuer<Args> {
    check(`${this.worker.name}.set()`, options, JOB_RULES);
    return new Enqueuer(this.client, this.worker, { ...this.options, ...defined(options) });
  }

  /** The same enqueue methods, on another instance. */
  via(pillion: Pillion): Enqueuer<Args>;
  /** @internal */
  via(pillion: { client: Client }): Enqueuer<Args>;
  via(pillion: { client: Client }): Enqueuer<Args> {
    return new Enqueuer(pillion.client, this.worker, this.options);
  }
}
