import { describeError, PillionError, show } from '../errors';
import type { Pillion } from '../pillion';
import { encodeBacktrace } from '../protocol/payload';
import { readTimestamp, writeTimestamp } from '../protocol/timestamps';
import { text } from '../settings/rules';
import type { RetryDecision } from '../worker/options';
import type { FailureFate } from './fate';
import type { Job } from './job';

/** Decides, by Sidekiq's rules, what becomes of a job that failed. What the payload says wins over the worker. */
export async function fateAfterFailure(job: Job, error: unknown, pillion: Pillion): Promise<FailureFate> {
  const { payload, worker } = job;
  const retry = payload.retry ?? worker.options.retry ?? true;
  if (retry === false) return { kind: 'discarded', error };

  const count = job.attempt - 1;
  recordFailure(job, error);
  const retryFor = payload.retry_for ?? worker.options.retryFor;
  const isExhausted =
    typeof retryFor === 'number'
      ? Date.now() > readTimestamp(payload.failed_at)! + retryFor * 1000
      : count >= (Number.isInteger(retry) ? (retry as number) : pillion.settings.current.maxRetries);
  if (isExhausted) return fateAfterLastRetry(job, error, pillion);

  const decision = await askRetryIn(job, count, error, pillion);
  if (decision === 'discard') return { kind: 'discarded', error };
  if (decision === 'kill') return fateAfterLastRetry(job, error, pillion);
  const jitter = Math.floor(Math.random() * 10 * (count + 1));
  // A delay that the worker chose is kept to: its jitter never makes it more than a tenth longer.
  const delaySeconds = decision
    ? decision + Math.min(jitter, (Math.random() * decision) / 10)
    : count ** 4 + 15 + jitter;
  return { kind: 'retry', error, delaySeconds };
}

/** Writes Sidekiq's error fields into the job. */
export function recordFailure(job: Job, error: unknown): void {
  const { payload, worker, attempt } = job;
  const { name, message, backtrace } = describeError(error);
  const now = writeTimestamp(Date.now());
  const retryQueue = payload.retry_queue ?? worker.options.retryQueue;
  job.keep({
    queue: text.accepts(retryQueue) ? retryQueue : job.queue,
    error_message: message,
    error_class: name,
    retry_count: attempt - 1,
  });
  if (attempt === 1 || readTimestamp(payload.failed_at) === undefined) job.keep({ failed_at: now });
  if (attempt > 1) job.keep({ retried_at: now });
  const lines = payload.backtrace ?? worker.options.backtrace;
  if (lines)
    job.keep({ error_backtrace: encodeBacktrace(typeof lines === 'number' ? backtrace.slice(0, lines) : backtrace) });
}

export async function fateAfterLastRetry(job: Job, error: unknown, pillion: Pillion): Promise<FailureFate> {
  const { retriesExhausted, dead } = job.worker.options;
  let decision: unknown;
  try {
    decision = await retriesExhausted?.(job, error);
  } catch (failure) {
    await pillion.reportError(failure);
  }
  const isKept = decision !== 'discard' && (job.payload.dead ?? dead) !== false;
  return { kind: isKept ? 'dead' : 'discarded', error };
}

async function askRetryIn(job: Job, count: number, error: unknown, pillion: Pillion): Promise<RetryDecision> {
  try {
    const decision = (await job.worker.options.retryIn?.(count, error, job)) ?? undefined;
    if (decision === undefined || decision === 'discard' || decision === 'kill') return decision;
    if (Number.isFinite(decision)) return decision > 0 ? decision : undefined;
    throw new PillionError(
      `retryIn of ${job.worker.name} gave ${show(decision)}. Return seconds, 'discard' or 'kill'.`,
    );
  } catch (failure) {
    await pillion.reportError(failure);
    return undefined;
  }
}
