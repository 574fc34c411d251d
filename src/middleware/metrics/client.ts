import type { OutgoingJob } from '../../client/outgoing-job';
import { JOB_LABELS } from '../../observability/metrics/job-labels';
import type { Metrics } from '../../observability/metrics/metrics';
import type { CounterSeries } from '../../observability/metrics/series';
import type { ClientMiddleware } from '../middleware';

/** Counts the jobs that reached Redis, and those that could not. */
export class MetricsClient implements ClientMiddleware {
  readonly name = 'Metrics';
  private readonly seriesOf: (job: OutgoingJob) => Record<'immediate' | 'delayed' | 'failed', CounterSeries>;

  constructor(metrics: Metrics) {
    const enqueued = metrics.counter({
      name: 'sidekiq_enqueued_jobs_total',
      help: 'Jobs that this process enqueued',
      labels: [...JOB_LABELS, 'scheduling'],
    });
    const failed = metrics.counter({
      name: 'pillion_enqueue_failures_total',
      help: 'Jobs that middleware or Redis refused with an error, or that Redis did not confirm',
      labels: JOB_LABELS,
    });
    this.seriesOf = metrics.perJob((labels) => ({
      immediate: enqueued.series({ ...labels, scheduling: 'immediate' }),
      delayed: enqueued.series({ ...labels, scheduling: 'delayed' }),
      failed: failed.series(labels),
    }));
  }

  settled(job: OutgoingJob): void {
    if (job.status === 'enqueued') this.seriesOf(job)[job.at === undefined ? 'immediate' : 'delayed'].inc();
    else if (job.error) this.seriesOf(job).failed.inc();
  }
}
