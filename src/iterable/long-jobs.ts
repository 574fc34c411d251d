import { PillionError, show } from '../errors';
import { type Json, parseJson } from '../protocol/json';
import type { Connection } from '../redis/connection';
import type { Fate } from '../server/fate';
import type { Job } from '../server/job';
import * as is from '../settings/rules';
import { Checkpoints } from './checkpoints';
import type { Iterating } from './iterating';
import type { ProgressStore } from './progress';
import { RedisProgress } from './redis-progress';

/** How far an iterable job has come. */
export interface JobProgress {
  /** That of the last item which is known to be finished. */
  cursor: Json | undefined;
  /** How many times the job has started. */
  executions: number;
  runtimeSeconds: number;
  cancelledAt: Date | undefined;
}

/** An instance's long jobs: running them, looking at their progress, and cancelling them. */
export class LongJobs {
  /** @internal The test kit replaces it. */
  store: ProgressStore;
  private readonly running = new Map<Job, Checkpoints>();

  /** @internal */
  constructor(redis: Connection) {
    this.store = new RedisProgress(redis);
  }

  /** Ends the job before its next item, whether it is running, waiting or yet to start. */
  async cancel(jid: string): Promise<void> {
    await this.store.cancel(checked(jid));
    for (const [job, checkpoints] of this.running) if (job.jid === jid) checkpoints.news ??= 'cancelled';
  }

  /** Undefined for a job that has not started, or that has ended. */
  async progressOf(jid: string): Promise<JobProgress | undefined> {
    const stored = await this.store.read(checked(jid));
    if (!stored) return undefined;
    const { cursorJson, ...rest } = stored;
    return { cursor: parseJson(cursorJson) ?? undefined, ...rest };
  }

  /** @internal */
  run(job: Job, worker: Iterating, args: never[]): Promise<void> {
    // Loaded only now, so that a process which only enqueues does not pay for it.
    const { Iteration } = require('./iteration') as typeof import('./iteration');
    const checkpoints = new Checkpoints(job, this.store);
    this.running.set(job, checkpoints);
    return new Iteration(job, checkpoints, worker, args).run();
  }

  /** @internal Commits the progress with the job's fate, so that neither is ever stored without the other. */
  settle(job: Job, { kind }: Fate): void {
    const progress = this.running.get(job)?.progress;
    this.running.delete(job);
    if (kind === 'done' || kind === 'skipped' || kind === 'discarded') this.store.forgetAtEnd(job);
    else if (progress) this.store.saveAtEnd(job, progress, { parked: kind !== 'retry' });
    else this.store.keepAtEnd(job);
  }
}

function checked(jid: string): string {
  if (is.text.accepts(jid)) return jid;
  throw new PillionError(`${show(jid)} is not a jid. Give the string that performAsync resolved to.`);
}
