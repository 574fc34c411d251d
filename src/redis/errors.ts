import { PillionError } from '../errors';

/** Redis could not be reached, or turned the command away untouched. Trying again is safe. */
export class RedisUnavailableError extends PillionError {
  override name = 'RedisUnavailableError';
}

/** The command was sent and no reply came. Redis may or may not have run it. */
export class LostReplyError extends PillionError {
  override name = 'LostReplyError';
}

export function isOutage(error: unknown): error is RedisUnavailableError | LostReplyError {
  return error instanceof RedisUnavailableError || error instanceof LostReplyError;
}

/** Whether this is Redis's own answer to a command, and not a fault of the connection. */
export function isReplyError(error: unknown): error is Error {
  return (error as Error | undefined)?.name === 'ReplyError';
}

/** Whether the server that gave this answer is, for now, not a master that takes writes. */
export function isPassingRefusal(error: Error): boolean {
  return /\b(READONLY|LOADING|MASTERDOWN|UNBLOCKED|NOREPLICAS|BUSY)\b|max number of clients/.test(error.message);
}
