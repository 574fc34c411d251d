import { IterationServer } from '../iterable/middleware';
import type { Pillion } from '../pillion';
import { ConcurrencyLimitServer } from './concurrency-limit/server';
import { CurrentOrganization } from './current-organization/server';
import { DataConsistencyClient } from './data-consistency/client';
import { DataConsistencyServer } from './data-consistency/server';
import { DuplicateJobsClient } from './duplicate-jobs/client';
import { DuplicateJobsServer } from './duplicate-jobs/server';
import { MetricsClient } from './metrics/client';
import { MetricsServer } from './metrics/server';
import type { ClientMiddleware, ServerMiddleware } from './middleware';
import * as OrganizationMaintenanceMode from './organization-maintenance-mode';
import { RateLimitServer } from './rate-limit/server';
import { SizeLimiterClient } from './size-limiter/client';
import { SizeLimiterServer } from './size-limiter/server';
import { StallWarning } from './stall-warning';
import { TimeoutServer } from './timeout/server';
import { WorkerContextClient } from './worker-context/client';
import { WorkerContextServer } from './worker-context/server';

/** Outermost first. */
export function defaultClientMiddleware(pillion: Pillion): ClientMiddleware[] {
  return [
    // A job that leaves a maintenance buffer passes this one and no other.
    new OrganizationMaintenanceMode.Resume(),
    // Early, because what follows tells jobs apart by organization.
    new WorkerContextClient(pillion.settings),
    // Before DuplicateJobs, so that a dropped duplicate can pass its WAL location to the job that stays.
    new DataConsistencyClient(pillion),
    new DuplicateJobsClient(pillion),
    // After everything that reads the arguments.
    new SizeLimiterClient(pillion.settings),
    // Last: it counts what became of the job.
    new MetricsClient(pillion.metrics),
  ];
}

/** Outermost first. */
export function defaultServerMiddleware(pillion: Pillion): ServerMiddleware[] {
  return [
    // First, so that everything sees the real arguments.
    new SizeLimiterServer(pillion.settings),
    // Before whatever logs, counts or holds a job by its organization.
    new WorkerContextServer(pillion.settings),
    new MetricsServer(pillion.metrics),
    // It only watches, and anywhere would do.
    new StallWarning(),
    // Before the limits, so that a buffered job takes no slot, and before DuplicateJobs, so that it keeps its cookie.
    new OrganizationMaintenanceMode.Server(pillion),
    // Their steps share one admission, so neither counts a job that the other refuses.
    new ConcurrencyLimitServer(pillion),
    new RateLimitServer(pillion),
    // It wraps nothing, so its place is free.
    new IterationServer(pillion.longJobs),
    // After whatever holds a job, so that a held job keeps its cookie and goes on absorbing duplicates.
    new DuplicateJobsServer(),
    // After DuplicateJobs, whose admission step brings the newest WAL location.
    new DataConsistencyServer(pillion),
    // After all that adds admission steps or waits, so that only the job's own time counts.
    new TimeoutServer(),
    // Last, so that only a job which is going to run can load its organization.
    new CurrentOrganization(pillion.organizations),
  ];
}
