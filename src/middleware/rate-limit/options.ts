import * as is from '../../settings/rules';
import { type LimitScope, SCOPE_RULE } from '../limits/scope';

/** A worker's `rateLimit`. */
export interface RateLimitOptions {
  /** How many jobs may start within any one interval, in all processes together. */
  limit: number;
  /** In seconds. */
  interval: number;
  per?: LimitScope;
}

export const RATE_LIMIT_RULE = is.shape<RateLimitOptions>({
  // Redis remembers each start for one interval.
  limit: is.required(is.integer(1, 1_000_000)),
  interval: is.required(is.secondsUpTo(366 * 86_400)),
  per: SCOPE_RULE,
});
