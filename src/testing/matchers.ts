import type { EventClass } from '../events/event';
import type { Pillion } from '../pillion';
import { findPublished } from './events';
import { type Equals, type ExpectedJob, findEnqueued } from './expectations';
import { requireSimulation } from './modes';
import type { WorkerReference } from './recorded-job';

/** The types of `matchers`, for a test runner's declarations. */
export interface PillionMatchers<Result = void> {
  /** For `expect(Worker)`: a job like this one is enqueued or scheduled. */
  toHaveEnqueuedJob(expected?: ExpectedJob): Result;
  /** For `expect(EventClass)`: such an event was published, with exactly this data if any is given. */
  toHaveBeenPublished(data?: object): Result;
}

declare global {
  namespace jest {
    interface Matchers<R> extends PillionMatchers<R> {}
  }
}

/** The runner's own comparison, which knows `expect.any` and its kin. */
export interface MatcherContext {
  equals: Equals;
}

/** What `expect.extend` takes, in jest and in vitest. */
export function matchersFor(pillion: Pillion) {
  return {
    toHaveEnqueuedJob(this: MatcherContext, worker: WorkerReference, expected: ExpectedJob = {}) {
      return findEnqueued(requireSimulation(pillion).waiting, worker, expected, this.equals);
    },

    toHaveBeenPublished(this: MatcherContext, eventClass: EventClass, data?: object) {
      return findPublished(requireSimulation(pillion).published, eventClass, data, this.equals);
    },
  };
}
