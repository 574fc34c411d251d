import type { ServerMiddleware } from '../middleware/middleware';
import type { Job } from '../server/job';
import { unwrap } from './wrapper';

/** Unwraps an Active Job in memory. One that is retried, deferred or held is stored as it came, for Ruby to read. */
export class ActiveJobServer implements ServerMiddleware {
  readonly name = 'ActiveJob';

  received({ payload, worker }: Job): void {
    if (payload.wrapped === undefined || payload.class === worker.name) return;
    unwrap(payload);
    // Rails writes `true` for a class that says nothing of retries, which must not overrule the worker.
    if (payload.active_job && payload.retry === true) delete payload.retry;
  }
}
