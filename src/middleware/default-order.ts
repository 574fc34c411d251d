import { ActiveJobClient } from '../active-job/client';
import type { Pillion } from '../pillion';
import { DataConsistencyClient } from './data-consistency/client';
import { DuplicateJobsClient } from './duplicate-jobs/client';
import { MetricsClient } from './metrics/client';
import type { ClientMiddleware, ServerMiddleware } from './middleware';
import * as OrganizationMaintenanceMode from './organization-maintenance-mode';
import { SizeLimiterClient } from './size-limiter/client';
import { WorkerContextClient } from './worker-context/client';

/** Outermost first. */
export function defaultClientMiddleware(pillion: Pillion): ClientMiddleware[] {
  return [
    // A job that leaves a maintenance buffer passes this one and no other.
    new OrganizationMaintenanceMode.Resume(),
    // Early, because what follows tells jobs apart by organization.
    new WorkerContextClient(pillion.settings),
    // Before DuplicateJobs, so that a dropped duplicate can pass its WAL location to the job that stays.
    new DataConsistencyClient(pillion),
    // This one and the next two act at the push, and so after whatever the application adds to the chain.
    new DuplicateJobsClient(pillion),
    // After whatever goes by the job's own class and arguments.
    new ActiveJobClient(),
    // After everything that reads the arguments.
    new SizeLimiterClient(pillion.settings),
    // Last: it counts what became of the job.
    new MetricsClient(pillion.metrics),
  ];
}

/** Outermost first. */
export function defaultServerMiddleware(pillion: Pillion): ServerMiddleware[] {
  // Loaded only now, so that a process which only enqueues does not pay for it.
  const builtIn = require('./server-side') as typeof import('./server-side');
  return [
    // These two come first, so that everything sees the real class and arguments.
    new builtIn.SizeLimiterServer(pillion.settings),
    new builtIn.ActiveJobServer(),
    // Before whatever logs, counts or holds a job by its organization.
    new builtIn.WorkerContextServer(pillion.settings),
    new builtIn.MetricsServer(pillion.metrics),
    // It only watches, and anywhere would do.
    new builtIn.StallWarning(),
    // Before the limits, so that a buffered job takes no slot, and before DuplicateJobs, so that it keeps its cookie.
    new OrganizationMaintenanceMode.Server(pillion),
    // Their steps share one admission, so neither counts a job that the other refuses.
    new builtIn.ConcurrencyLimitServer(pillion),
    new builtIn.RateLimitServer(pillion),
    // It wraps nothing, so its place is free.
    new builtIn.IterationServer(pillion.longJobs),
    // After whatever holds a job, so that a held job keeps its cookie and goes on absorbing duplicates.
    new builtIn.DuplicateJobsServer(),
    // After DuplicateJobs, whose admission step brings the newest WAL location.
    new builtIn.DataConsistencyServer(pillion),
    // After all that adds admission steps or waits, so that only the job's own time counts.
    new builtIn.TimeoutServer(),
    // Last, so that only a job which is going to run can load its organization.
    new builtIn.CurrentOrganization(pillion.organizations),
  ];
}
