import { PillionError } from '../errors';
import { readTimestamp, writeTimestamp } from '../protocol/timestamps';
import type { Fate } from './fate';
import type { Job } from './job';
import { recordFailure } from './retries';

export const UNKNOWN_SINCE = 'pillion_unknown_since';

const GIVE_UP_DAYS = 21;
const MIN_DELAY_SECONDS = 5;
const MAX_DELAY_SECONDS = 3600;

class UnknownWorkerError extends PillionError {
  override name = 'UnknownWorkerError';
}

/** A class that this process does not know may belong to the next deploy, so its job waits, longer each time. */
export function fateOfUnknownClass(job: Job): Fate {
  const now = Date.now();
  const since = Math.min(readTimestamp(job.payload[UNKNOWN_SINCE]) ?? now, now);
  const waitedSeconds = (now - since) / 1000;
  if (waitedSeconds < GIVE_UP_DAYS * 24 * 3600) {
    job.keep({ [UNKNOWN_SINCE]: writeTimestamp(since) });
    const delaySeconds = Math.min(Math.max(waitedSeconds / 2, MIN_DELAY_SECONDS), MAX_DELAY_SECONDS);
    return { kind: 'deferred', delaySeconds, by: 'unknown_class' };
  }
  const error = new UnknownWorkerError(
    `For ${GIVE_UP_DAYS} days no process on the queue ${job.queue} has had a worker named ${job.payload.class}.`,
  );
  recordFailure(job, error);
  return { kind: 'dead', error };
}
