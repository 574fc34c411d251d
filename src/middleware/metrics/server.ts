import { JOB_LABELS, type JobLabels, type LabelledJob } from '../../observability/metrics/job-labels';
import type { Metrics } from '../../observability/metrics/metrics';
import { missedUrgencyTarget } from '../../observability/urgency';
import type { Fate } from '../../server/fate';
import type { Job } from '../../server/job';
import type { Server } from '../../server/server';
import type { ServerMiddleware } from '../middleware';
import { declareBacklogGauges } from './backlog';
import { declareJobSeries, type JobSeries } from './job-series';

/** Measures jobs. It wraps nothing: it is told when one starts and how it ends. */
export class MetricsServer implements ServerMiddleware {
  readonly name = 'Metrics';
  private readonly servers = new Set<Server>();
  private readonly allLabels: JobLabels[] = [];
  private readonly seriesOf: (job: LabelledJob) => JobSeries;

  constructor(private readonly metrics: Metrics) {
    const createSeries = declareJobSeries(metrics);
    this.seriesOf = metrics.perJob((labels) => {
      this.allLabels.push(labels);
      return createSeries(labels);
    });
  }

  start(server: Server): void {
    this.servers.add(server);
    // Prometheus sees no increase in a series that first appears at 1.
    for (const route of server.routes) {
      if (server.queues.includes(route.queue)) this.seriesOf(route);
    }
    const recovered = this.metrics
      .counter({ name: 'pillion_jobs_recovered_total', help: 'Jobs taken back from dead processes', labels: [] })
      .series({});
    server.onRecovery(({ jobs }) => recovered.inc(jobs));
    this.declareSlotGauges();
    declareBacklogGauges(this.metrics, this.servers);
  }

  stop(server: Server): void {
    this.servers.delete(server);
  }

  performing(job: Job): void {
    const series = this.seriesOf(job);
    const { waitedSeconds } = job;
    if (waitedSeconds !== undefined) series.waited.observe(waitedSeconds);
    if (missedUrgencyTarget(job)) series.missed.inc();
    if (job.attempt > 1) series.retried.inc();
    if (job.wasRecovered) series.interrupted.inc();
  }

  settled(job: Job, fate: Fate): void {
    const series = this.seriesOf(job);
    if (fate.kind === 'done') series.doneIn.observe(job.durationMs / 1000);
    else if (fate.kind === 'held') series.held(fate.status).inc();
    else if (fate.kind === 'deferred') series.deferred(fate.by).inc();
    else if (fate.kind === 'skipped') series.dropped(fate.status ?? 'middleware').inc();
    else if ('error' in fate) {
      series.failedIn.observe(job.durationMs / 1000);
      series.failed.inc();
      if (fate.kind !== 'retry') series.dead.inc();
    }
  }

  private declareSlotGauges(): void {
    const sum = (name: string, help: string, read: (server: Server) => number) => {
      const collect = () => [[{}, [...this.servers].reduce((total, each) => total + read(each), 0)] as const];
      this.metrics.gauge({ name, help, labels: [], collect });
    };
    sum('sidekiq_concurrency', 'Slots', (server) => server.concurrency);
    sum('pillion_busy_slots', 'Slots that hold a job', (server) => server.runningJobs.length);
    this.metrics.gauge({
      name: 'sidekiq_running_jobs',
      help: 'Jobs that hold a slot',
      labels: JOB_LABELS,
      collect: () => this.countRunning(),
    });
  }

  private countRunning(): Map<JobLabels, number> {
    const counts = new Map(this.allLabels.map((labels) => [labels, 0]));
    for (const job of [...this.servers].flatMap((server) => server.runningJobs)) {
      const { labels } = this.seriesOf(job);
      counts.set(labels, (counts.get(labels) ?? 0) + 1);
    }
    return counts;
  }
}
