// The built-in server middleware, gathered so that `default-order.ts` can load it when it is first needed.
export { ActiveJobServer } from '../active-job/server';
export { IterationServer } from '../iterable/middleware';
export { ConcurrencyLimitServer } from './concurrency-limit/server';
export { CurrentOrganization } from './current-organization/server';
export { DataConsistencyServer } from './data-consistency/server';
export { DuplicateJobsServer } from './duplicate-jobs/server';
export { MetricsServer } from './metrics/server';
export { RateLimitServer } from './rate-limit/server';
export { SizeLimiterServer } from './size-limiter/server';
export { StallWarning } from './stall-warning';
export { TimeoutServer } from './timeout/server';
export { WorkerContextServer } from './worker-context/server';
