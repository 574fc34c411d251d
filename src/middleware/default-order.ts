import type { Pillion } from '../pillion';
import { MetricsClient } from './metrics/client';
import { MetricsServer } from './metrics/server';
import type { ClientMiddleware, ServerMiddleware } from './middleware';
import { WorkerContextClient } from './worker-context/client';
import { WorkerContextServer } from './worker-context/server';

/** Outermost first. */
export function defaultClientMiddleware(pillion: Pillion): ClientMiddleware[] {
  return [
    // First, because what follows tells jobs apart by organization.
    new WorkerContextClient(pillion.settings),
    // Last: it counts what became of the job.
    new MetricsClient(pillion.metrics),
  ];
}

/** Outermost first. */
export function defaultServerMiddleware(pillion: Pillion): ServerMiddleware[] {
  return [
    // Before whatever logs, counts or holds a job by its organization.
    new WorkerContextServer(pillion.settings),
    new MetricsServer(pillion.metrics),
  ];
}
