import { defaultInstance } from '../default-instance';
import { testKit } from './kit';

export type { ExpectedJob } from './expectations';
export type { IdempotencyCheck } from './idempotency';
export type { PillionMatchers } from './matchers';
export type { RecordedJob, WorkerReference } from './recorded-job';
export type { DrainOptions } from './simulation';
export { testKit };

// With the type named, the declarations point to the kit's doc comments. Inferred, it is copied without them.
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
}: ReturnType<typeof testKit> = testKit(defaultInstance());
