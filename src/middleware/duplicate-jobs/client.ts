import type { OutgoingJob } from '../../client/outgoing-job';
import { JOB_LABELS } from '../../observability/metrics/job-labels';
import type { CounterSeries } from '../../observability/metrics/series';
import type { Pillion } from '../../pillion';
import { Step } from '../../redis/step';
import { organizationIdOf } from '../../worker/context';
import { copyContext } from '../../worker/context-fields';
import type { WorkerDefinition } from '../../worker/definition';
import { locationIn, WAL_LOCATIONS } from '../data-consistency/wal-locations';
import type { ClientMiddleware } from '../middleware';
import { cookieKey, IDEMPOTENCY_KEY } from './cookie-key';
import { UNKNOWN_LOCATION } from './unknown-location';
import cookiesLua from './cookies.lua';
import { deduplicationOf } from './options';

/** Claims a job's cookie atomically with its push, and drops the job if another has it. */
export class DuplicateJobsClient implements ClientMiddleware {
  readonly name = 'DuplicateJobs';
  private readonly duplicatesOf: (job: OutgoingJob) => CounterSeries;

  constructor(private readonly pillion: Pillion) {
    const duplicates = pillion.metrics.counter({
      name: 'sidekiq_jobs_deduplicated_total',
      help: 'Jobs that were dropped at enqueue as duplicates',
      labels: JOB_LABELS,
    });
    this.duplicatesOf = pillion.metrics.perJob((labels) => duplicates.series(labels));
  }

  appliesTo(worker: WorkerDefinition): boolean {
    return deduplicationOf(worker).strategy !== 'none';
  }

  /** Only now is the job what will be stored: the application's middleware may have set its organization. */
  pushing(job: OutgoingJob): void {
    const { ttl, includingScheduled, rescheduleOnce } = deduplicationOf(job.worker);
    const isScheduled = job.at !== undefined;
    if ((isScheduled && !includingScheduled) || isResumed(job)) return;

    // A job that has had a cookie may have absorbed duplicates, whose locations are not in its payload.
    const location = job.field(IDEMPOTENCY_KEY) === undefined ? locationIn(job.field(WAL_LOCATIONS)) : undefined;
    const key = cookieKey(job.worker.name, organizationIdOf(job), job.argsJson);
    const delaySeconds = isScheduled ? Math.max(0, job.at! - Date.now()) / 1000 : 0;
    const args = [key, job.jid, ttl, delaySeconds, location ?? UNKNOWN_LOCATION, +(rescheduleOnce && !isScheduled)];
    job.addFields({ [IDEMPOTENCY_KEY]: key });
    job.atPush(new Step(cookiesLua, 'claim', args, (owner) => this.recordDuplicate(job, String(owner))));
  }

  private recordDuplicate(job: OutgoingJob, owner: string): void {
    this.duplicatesOf(job).inc();
    const { logger, settings } = this.pillion;
    if (!settings.current.logJobs || !logger.isLevelEnabled('info')) return;
    const { worker, jid, queue } = job;
    const { strategy, ttl, includingScheduled, rescheduleOnce } = deduplicationOf(worker);
    const line = {
      ...copyContext(job.payload, { class: worker.name, jid, queue }),
      job_status: 'deduplicated',
      'duplicate-of': owner,
      'deduplication.type': strategy.replace('_', ' '),
      'deduplication.options.ttl': ttl,
      'deduplication.options.including_scheduled': includingScheduled,
      'deduplication.options.if_deduplicated': rescheduleOnce ? 'reschedule_once' : undefined,
    };
    logger.info(line, `${worker.name} JID-${jid}: deduplicated: ${line['deduplication.type']}`);
  }
}

/** A job that comes back from a hold still has its cookie, and is nobody's duplicate. */
function isResumed(job: OutgoingJob): boolean {
  return Boolean(job.field('organization_maintenance_mode_resume') || job.field('concurrency_limit_resume'));
}
