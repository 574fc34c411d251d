import * as is from '../../settings/rules';
import { type LimitScope, SCOPE_RULE } from '../limits/scope';

type CapValue = number | null | undefined;

/** How many jobs may run at once in all processes together. 0 or null is unlimited, and a negative number pauses. */
export type DeclaredCap = number | null | (() => CapValue | PromiseLike<CapValue>);

export interface AdaptiveOptions {
  /** The application's health signal. While it gives true the cap shrinks, and afterwards it recovers. */
  isStrained: () => boolean | PromiseLike<boolean>;
  /** Seconds between steps. Default: 10. */
  interval?: number;
  /** The least that the cap shrinks to. Default: 1. */
  min?: number;
}

/** The long form of `concurrencyLimit`, for a cap on each key or one that adapts. */
export interface ConcurrencyLimitOptions {
  limit: DeclaredCap;
  per?: LimitScope;
  adaptive?: AdaptiveOptions;
}

const CAP_RULE = is.either(
  is.rule('a whole number or null', (value) => value === null || Number.isInteger(value)),
  is.callback,
);

export const CONCURRENCY_LIMIT_RULE = is.either(
  CAP_RULE,
  is.shape<ConcurrencyLimitOptions>({
    limit: is.required(CAP_RULE),
    per: SCOPE_RULE,
    adaptive: is.shape<AdaptiveOptions>({
      isStrained: is.required(is.callback),
      interval: is.secondsUpTo(86_400),
      min: is.integer(1),
    }),
  }),
);
