import { JOB_LABELS, type JobLabels } from '../../observability/metrics/job-labels';
import type { Metrics } from '../../observability/metrics/metrics';

// GitLab's bounds and the urgency targets are among them, so that a share within a target is exact.
const WAIT_BUCKETS = [0.01, 0.1, 1, 10, 60, 300, 3600];
const RUN_BUCKETS = [0.01, 0.1, 0.5, 1, 2.5, 10, 60, 300, 3600];

/** Declares the metrics of running jobs. Gives a function that makes the series of one worker and queue. */
export function declareJobSeries(metrics: Metrics) {
  const counter = (name: string, help: string) => metrics.counter({ name, help, labels: JOB_LABELS });
  const waited = metrics.histogram({
    name: 'sidekiq_jobs_queue_duration_seconds',
    help: 'Time from enqueue to start',
    labels: JOB_LABELS,
    buckets: WAIT_BUCKETS,
  });
  const completion = metrics.histogram({
    name: 'sidekiq_jobs_completion_seconds',
    help: 'Time from taking a slot to success or failure',
    labels: [...JOB_LABELS, 'job_status'],
    buckets: RUN_BUCKETS,
  });
  const failed = counter('sidekiq_jobs_failed_total', 'Attempts that failed');
  const retried = counter('sidekiq_jobs_retried_total', 'Attempts after the first');
  const dead = counter('sidekiq_jobs_dead_total', 'Jobs that failed for the last time');
  const interrupted = counter('sidekiq_jobs_interrupted_total', 'Runs of jobs that were recovered from a dead process');
  const missed = counter('pillion_urgency_target_missed_total', 'Jobs that started later than their urgency allows');
  const held = metrics.counter({
    name: 'pillion_jobs_held_total',
    help: 'Times that a job was put on hold',
    labels: [...JOB_LABELS, 'reason'],
  });
  const skipped = metrics.counter({
    name: 'sidekiq_jobs_skipped_total',
    help: 'Jobs that were dropped or deferred without running',
    labels: [...JOB_LABELS, 'action', 'reason'],
  });

  return (labels: JobLabels) => ({
    labels,
    waited: waited.series(labels),
    doneIn: completion.series({ ...labels, job_status: 'done' }),
    failedIn: completion.series({ ...labels, job_status: 'fail' }),
    failed: failed.series(labels),
    retried: retried.series(labels),
    dead: dead.series(labels),
    interrupted: interrupted.series(labels),
    missed: missed.series(labels),
    held: byReason((reason) => held.series({ ...labels, reason })),
    dropped: byReason((reason) => skipped.series({ ...labels, action: 'dropped', reason })),
    deferred: byReason((reason) => skipped.series({ ...labels, action: 'deferred', reason })),
  });
}

export type JobSeries = ReturnType<ReturnType<typeof declareJobSeries>>;

/** Remembers only the last reason: they come in runs, and an application's own may be of any number. */
function byReason<S>(find: (reason: string) => S): (reason: string) => S {
  let last: { reason: string; series: S } | undefined;
  return (reason) => {
    if (last?.reason !== reason) last = { reason, series: find(reason) };
    return last.series;
  };
}
