import type { ServerMiddleware } from '../middleware/middleware';
import type { Fate } from '../server/fate';
import type { Job } from '../server/job';
import type { WorkerDefinition } from '../worker/definition';
import type { LongJobs } from './long-jobs';

/** Saves or forgets a long job's progress as the job ends. */
export class IterationServer implements ServerMiddleware {
  readonly name = 'Iteration';

  constructor(private readonly longJobs: LongJobs) {}

  appliesTo({ workerClass }: WorkerDefinition): boolean {
    return workerClass !== undefined && 'isIterable' in workerClass;
  }

  settled(job: Job, fate: Fate): void {
    this.longJobs.settle(job, fate);
  }
}
