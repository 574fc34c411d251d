import type { Pillion } from '../pillion';
import { readTimestamp } from '../protocol/timestamps';
import { type Fate, isFailure } from '../server/fate';
import type { Job } from '../server/job';
import { copyContext } from '../worker/context-fields';
import { isoTime } from './iso-time';
import { loggableArguments } from './loggable-arguments';
import { errorFields } from './logging';
import { missedUrgencyTarget, urgencyTarget } from './urgency';

/** The line that tells of a job's end, and at `debug` the one for its start, under GitLab's field names. */
export class JobLogger {
  constructor(private readonly pillion: Pick<Pillion, 'logger' | 'settings'>) {}

  start(job: Job): void {
    if (this.logsRoutineAt('debug')) this.pillion.logger.debug(describe(job, 'start'), `${title(job)}: start`);
  }

  end(job: Job, fate: Fate): void {
    const isUnknownClass = fate.kind === 'deferred' && fate.by === 'unknown_class';
    const isTrouble = isFailure(fate) || isUnknownClass || fate.kind === 'reclaimed';
    if (!isTrouble && !this.logsRoutineAt('info')) return;

    const status = statusOf(fate);
    const line = describe(job, status);
    line.duration_s = Math.round(job.durationMs * 1000) / 1e6;
    line.completed_at = isoTime(Date.now());
    if (isFailure(fate)) Object.assign(line, errorFields(fate.error), { outcome: fate.kind });
    if (fate.kind === 'retry') line.retry_in_s = Math.round(fate.delaySeconds * 1000) / 1000;
    if (fate.kind === 'deferred') line.job_deferred_by = fate.by;
    const remark = isUnknownClass
      ? '. No worker here has this name: load it with -r, or give the job another queue'
      : '';
    this.pillion.logger[isTrouble ? 'warn' : 'info'](
      line,
      `${title(job)}: ${status}: ${String(line.duration_s)} sec${remark}`,
    );
  }

  private logsRoutineAt(level: 'debug' | 'info'): boolean {
    return this.pillion.settings.current.logJobs && this.pillion.logger.isLevelEnabled(level);
  }
}

function title(job: Job): string {
  return `${job.payload.class} JID-${job.jid}`;
}

function statusOf(fate: Fate): string {
  if (isFailure(fate)) return 'fail';
  if (fate.kind === 'skipped') return fate.status ?? 'dropped';
  return fate.kind === 'held' ? fate.status : fate.kind;
}

function describe(job: Job, status: string): Record<string, unknown> {
  const { payload, worker } = job;
  const createdAt = readTimestamp(payload.created_at);
  const enqueuedAt = readTimestamp(payload.enqueued_at);
  const line = {
    class: payload.class,
    jid: job.jid,
    queue: job.queue,
    args: loggableArguments(worker, payload.args),
    job_status: status,
    job_size_bytes: job.source.entry.length,
    retry_count: typeof payload.retry_count === 'number' ? payload.retry_count : undefined,
    urgency: worker.options.urgency,
    created_at: createdAt && isoTime(createdAt),
    enqueued_at: enqueuedAt && isoTime(enqueuedAt),
    queue_duration_s: job.waitedSeconds,
    scheduling_latency_s: job.latencySeconds,
    target_scheduling_latency_s: urgencyTarget(job),
    urgency_target_missed: missedUrgencyTarget(job) || undefined,
  };
  copyContext(payload, line);
  return job.logFields ? Object.assign(line, job.logFields) : line;
}
