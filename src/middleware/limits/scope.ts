import { createHash } from 'node:crypto';
import { PillionError } from '../../errors';
import type { Payload } from '../../protocol/payload';
import type { Job } from '../../server/job';
import * as is from '../../settings/rules';
import { organizationIdOf } from '../../worker/context';

/** Gives each organization, or each key that the function returns, a limit of its own. Jobs with none share one. */
export type LimitScope = 'organization' | ((job: Readonly<Payload>) => unknown);

export const SCOPE_RULE = is.either(is.oneOf('organization'), is.callback);

const MAX_KEY_LENGTH = 200;

export function keyOf(job: Job, per: LimitScope): string | undefined {
  const key = per === 'organization' ? organizationIdOf(job) : per(job.payload);
  if (key === undefined || key === null) return undefined;
  if (typeof key === 'number' || typeof key === 'bigint' || typeof key === 'boolean') return String(key);
  if (typeof key !== 'string') {
    // Only its type is named, since the value may be an argument that must stay out of logs.
    const type = key instanceof Promise ? 'a promise' : `a value of type ${typeof key}`;
    throw new PillionError(`The "per" of a limit of ${job.worker.name} gave ${type}. Return a string or a number.`);
  }
  return key.length > MAX_KEY_LENGTH ? createHash('sha256').update(key).digest('hex') : key.toWellFormed();
}
