import { PillionError } from '../../errors';
import type { Job } from '../../server/job';
import type { WorkerDefinition } from '../../worker/definition';
import type { Next, ServerMiddleware } from '../middleware';

/** The reason of the signal of a job that ran past its `timeout`, and the error that the job fails with. */
export class JobTimeoutError extends PillionError {
  override name = 'JobTimeoutError';
}

/** A promise cannot be killed, so this aborts the signal, and fails the job once its handler has settled. */
export class TimeoutServer implements ServerMiddleware {
  readonly name = 'Timeout';

  appliesTo(worker: WorkerDefinition): boolean {
    return worker.options.timeout !== undefined;
  }

  async call(job: Job, next: Next): Promise<void> {
    // Waiting for Redis is no part of the job's time.
    if (job.awaitsAdmission && !(await job.admit())) return;
    const seconds = job.worker.options.timeout!;
    let timeout: JobTimeoutError | undefined;
    const timer = setTimeout(() => {
      timeout = new JobTimeoutError(`${job.worker.name} ran past its timeout of ${seconds} sec.`);
      job.logger.warn(`${timeout.message} Its signal is aborted, and it keeps its slot until it settles`);
      job.abort(timeout);
    }, seconds * 1000);
    try {
      await next();
    } catch (error) {
      if (!timeout) throw error;
      if (error !== timeout) timeout.cause = error;
    } finally {
      clearTimeout(timer);
    }
    if (timeout) throw timeout;
  }
}
