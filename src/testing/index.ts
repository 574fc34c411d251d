import { defaultInstance } from '../default-instance';
import { testKit } from './kit';

export type { ExpectedJob } from './expectations';
export type { IdempotencyCheck } from './idempotency';
export type { PillionMatchers } from './matchers';
export type { RecordedJob, WorkerReference } from './recorded-job';
export type { DrainOptions } from './simulation';
export { testKit };

export const {
  assertEnqueued,
  assertIdempotent,
  assertNotEnqueued,
  assertNotPublished,
  assertPublished,
  bufferedJobs,
  clear,
  consumeEvent,
  drain,
  fake,
  inline,
  jobs,
  matchers,
  performJob,
  publishedEvents,
  restore,
  setOrganizationState,
} = testKit(defaultInstance());
