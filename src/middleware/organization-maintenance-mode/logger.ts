import { jobClassOf } from '../../active-job/wrapper';
import type { Counter } from '../../observability/metrics/metrics';
import type { CounterSeries } from '../../observability/metrics/series';
import type { Pillion } from '../../pillion';
import type { Payload } from '../../protocol/payload';
import { readTimestamp } from '../../protocol/timestamps';
import { BUFFERED_AT } from './keys';

export type Action = 'buffered' | 'skipped' | 'filtered' | 'resumed';

/** Logs and counts what maintenance mode does to jobs. Its lines hold no arguments. */
export class OrganizationMaintenanceModeLogger {
  private readonly jobs: Counter<'worker' | 'action'>;
  private readonly droppedJobs: Counter<never>;
  private readonly seriesByWorker = new Map<string, Partial<Record<Action, CounterSeries>>>();

  constructor(private readonly pillion: Pillion) {
    this.jobs = pillion.metrics.counter({
      name: 'sidekiq_organization_maintenance_mode_jobs_total',
      help: 'Jobs that were buffered, skipped, filtered or resumed because of maintenance',
      labels: ['worker', 'action'],
    });
    this.droppedJobs = pillion.metrics.counter({
      name: 'sidekiq_organization_maintenance_mode_dropped_jobs_total',
      help: 'Buffered jobs that were set aside because their organization has no row',
      labels: [],
    });
  }

  log(action: Action, id: string, payload: Payload, queue: string): void {
    const className = jobClassOf(payload);
    this.seriesOf(className, action).inc();
    const { logger } = this.pillion;
    if (!logger.isLevelEnabled('info')) return;
    const jid = textOnly(payload.jid);
    const bufferedAt = action === 'resumed' ? readTimestamp(payload[BUFFERED_AT]) : undefined;
    const line = {
      class: className,
      jid,
      queue,
      correlation_id: textOnly(payload.correlation_id) ?? jid,
      gl_organization_id: this.loggableId(id),
      job_event: 'maintenance',
      action,
      buffering_duration_s: bufferedAt && Math.max(0, Math.round(Date.now() - bufferedAt)) / 1000,
    };
    logger.info(line, `${className} JID-${jid}: ${action}: maintenance of organization ${id}`);
  }

  /** With job logs off, a batch gets one line: a buffer can hold millions. */
  resumed(id: string, jobs: readonly { payload: Payload; queue: string }[]): void {
    if (this.pillion.settings.current.logJobs) {
      for (const { payload, queue } of jobs) this.log('resumed', id, payload, queue);
    } else if (jobs.length > 0) {
      for (const { payload } of jobs) this.seriesOf(jobClassOf(payload), 'resumed').inc();
      const line = { gl_organization_id: this.loggableId(id), action: 'resumed', jobs: jobs.length };
      this.pillion.logger.info(line, `Resumed ${jobs.length} jobs of organization ${id}`);
    }
  }

  dropped(id: string, jobs: number): void {
    this.droppedJobs.series({}).inc(jobs);
    this.pillion.logger.warn(
      { gl_organization_id: this.loggableId(id), action: 'dropped', jobs },
      `Organization ${id} has no row, so its ${jobs} buffered jobs were dropped. ` +
        `If this process reads the wrong database, "pillion org restore ${id}" brings them back within 7 days`,
    );
  }

  private seriesOf(worker: string, action: Action): CounterSeries {
    const series = this.seriesByWorker.getOrInsert(worker, {});
    return (series[action] ??= this.jobs.series({ worker, action }));
  }

  /** One type for all lines, however each job spelled the id. */
  private loggableId(id: string): string | number {
    const { idType = 'bigint' } = this.pillion.organizations.options;
    return idType === 'bigint' && Number.isSafeInteger(+id) ? +id : id;
  }
}

function textOnly(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}
