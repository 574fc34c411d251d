import { withQueueName } from '../../active-job/wrapper';
import { PillionError } from '../../errors';
import { IDEMPOTENCY_KEY, isCookieKey } from '../../middleware/duplicate-jobs/cookie-key';
import { decompressArgumentsJson } from '../../middleware/size-limiter/compression';
import { editPayload, withFieldJson } from '../../protocol/edit-payload';
import { fitForRuby } from '../../protocol/fit-for-ruby';
import { newJid } from '../../protocol/jid';
import type { JsonObject } from '../../protocol/json';
import { INVALID_ENTRY_CLASS, InvalidPayloadError, type Payload, wrapInvalidEntry } from '../../protocol/payload';
import { writeTimestamp } from '../../protocol/timestamps';
import { UNKNOWN_SINCE } from '../../server/unknown-class';
import type { WaitingEntry } from './entry';

/** What `change.lua` is to do with an entry. */
export interface Change {
  destination: 'nowhere' | 'dead' | 'queue' | 'stay';
  queue: string;
  payload: string;
}

/** Plans the change of one entry, if it needs one, or throws a `PillionError` to refuse it. `now` is by Redis's clock. */
export type Action = (entry: WaitingEntry, now: number) => Change | undefined;

export const deleteJob: Action = () => ({ destination: 'nowhere', queue: '', payload: '' });

export const killJob: Action = (entry) => {
  if (entry.row.store.place === 'dead') throw new PillionError('The job is dead already');
  const { queue } = entry;
  try {
    return { destination: 'dead', queue, payload: fitForRuby(rewrite(entry, queue, {})) };
  } catch (error) {
    if (!(error instanceof InvalidPayloadError)) throw error;
    return { destination: 'dead', queue, payload: wrapInvalidEntry(entry.bytes, queue.toWellFormed(), error) };
  }
};

export const runJob: Action = (entry, now) => {
  if (entry.row.store.place === 'dead') throw new PillionError('A dead job does not come due. Retry it instead');
  return enqueue(entry, now, {});
};

/** As in Sidekiq, an attempt made by hand spends none of the job's retries. */
export const retryJob: Action = (entry, now) => {
  // Retrying a class everywhere must not send next month's jobs today.
  if (entry.row.store.place === 'scheduled') throw new PillionError('A scheduled job is not retried. Run it instead');
  const count = entry.fields.retry_count;
  return enqueue(entry, now, Number.isSafeInteger(count) ? { retry_count: (count as number) - 1 } : {});
};

/** The job is left as plain Ruby can run it, since nothing says which language will serve the queue. */
export function moveJobTo(queue: string, maxArgumentBytes: number): Action {
  return (entry) => {
    if (entry.queue === queue) return undefined;
    const isCompressed = entry.fields.compressed === true;
    const edited = rewrite(entry, queue, {
      // A failure would take the job back to a retry queue of the runtime that it is leaving.
      retry_queue: undefined,
      ...(isCookieKey(entry.fields[IDEMPOTENCY_KEY]) && { [IDEMPOTENCY_KEY]: undefined }),
      ...(isCompressed && { compressed: undefined, original_job_size_bytes: undefined }),
    });
    const plain = isCompressed
      ? withFieldJson(edited, 'args', decompressArgumentsJson(entry.fields as Payload, maxArgumentBytes))
      : edited;
    const payload = entry.fields.wrapped === undefined ? plain : withQueueName(plain, queue);
    return { destination: entry.row.store.shape === 'queue' ? 'queue' : 'stay', queue, payload };
  };
}

function enqueue(entry: WaitingEntry, now: number, changes: JsonObject): Change {
  const { store } = entry.row;
  if (store.hold) throw new PillionError('A held job runs when its limit or its organization allows');
  if (store.shape === 'queue') throw new PillionError('The job is in its queue already');
  if (entry.fields.class === INVALID_ENTRY_CLASS) throw new PillionError('The entry was never a job');
  const freshStart = store.place === 'dead' ? { pillion_crashes: undefined, [UNKNOWN_SINCE]: undefined } : {};
  const payload = rewrite(entry, entry.queue, { ...changes, ...freshStart, enqueued_at: writeTimestamp(now) });
  return { destination: 'queue', queue: entry.queue, payload };
}

/** A job with no jid gets one, or a sorted set would take two such jobs for one. */
function rewrite(entry: WaitingEntry, queue: string, changes: JsonObject): string {
  if (entry.problem) throw new InvalidPayloadError(entry.problem);
  return editPayload(entry.json, {
    ...(entry.fields.queue !== queue && { queue }),
    ...(entry.text('jid') === undefined && { jid: newJid() }),
    ...changes,
  });
}
