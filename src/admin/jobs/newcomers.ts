import { readTimestamp } from '../../protocol/timestamps';
import type { Entry } from './entry';

/**
 * Tells the jobs that a bulk change passes over, or it could go on for as long as they keep coming. The times are by
 * Redis's clock. A stamp from the future says nothing.
 */
export type IsNewcomer = (entry: Entry, startedAt: number, now: number) => boolean;

export const isCreatedSince: IsNewcomer = ({ fields }, startedAt, now) => {
  const createdAt = Math.floor(readTimestamp(fields.created_at) ?? 0);
  return createdAt > startedAt && createdAt <= now;
};

/** A job that fails again returns to the set that is being emptied, with the time that the change stamped it with. */
export const isCreatedOrBackSince: IsNewcomer = (entry, startedAt, now) => {
  const enqueuedAt = Math.round(readTimestamp(entry.fields.enqueued_at) ?? 0);
  return (enqueuedAt >= startedAt && enqueuedAt <= now) || isCreatedSince(entry, startedAt, now);
};
