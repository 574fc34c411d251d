import { PillionError } from '../../errors';
import * as is from '../../settings/rules';

const STRATEGIES = ['until_executing', 'until_executed', 'none'] as const;
export type DeduplicationStrategy = (typeof STRATEGIES)[number];

/** The long form of `deduplicate`. */
export interface DeduplicationOptions {
  strategy: DeduplicationStrategy;
  /** For how many seconds a job that waits in its queue keeps duplicates out. Default: 600. */
  ttl?: number;
  /** Whether `performIn` and `performAt` take part. */
  includingScheduled?: boolean;
  /** With `until_executed`: run once more if a duplicate was dropped while the job ran. */
  rescheduleOnce?: boolean;
}

export type Deduplicate = DeduplicationStrategy | DeduplicationOptions;

interface Declaring {
  options: { deduplicate?: Deduplicate; idempotent?: boolean };
}

const DEFAULT_TTL_SECONDS = 600;
const MAX_TTL_SECONDS = 1e9;

export const DEDUPLICATE_RULE = is.either(
  is.oneOf(...STRATEGIES),
  is.shape<DeduplicationOptions>({
    strategy: is.required(is.oneOf(...STRATEGIES)),
    ttl: is.secondsUpTo(MAX_TTL_SECONDS),
    includingScheduled: is.boolean,
    rescheduleOnce: is.boolean,
  }),
);

/** A worker's `deduplicate` option, with the defaults filled in. */
export function deduplicationOf({ options: { deduplicate = 'none' } }: Declaring): Required<DeduplicationOptions> {
  const {
    strategy,
    ttl = DEFAULT_TTL_SECONDS,
    includingScheduled = false,
    rescheduleOnce = false,
  } = typeof deduplicate === 'string' ? { strategy: deduplicate } : deduplicate;
  return { strategy, ttl, includingScheduled, rescheduleOnce };
}

/** Refuses deduplication where it would lose work. */
export function checkDeduplication(place: string, worker: Declaring & { runtime: string }): void {
  const refuse = (problem: string) => new PillionError(`${place}: ${problem}.`);
  const { strategy, rescheduleOnce } = deduplicationOf(worker);
  if (rescheduleOnce && strategy !== 'until_executed') {
    throw refuse(`rescheduleOnce needs the strategy 'until_executed', not '${strategy}'`);
  }
  if (strategy === 'none') return;
  if (worker.runtime === 'ruby') {
    throw refuse(
      'deduplicate cannot be used for a job that Ruby runs, since Ruby would never free its cookie. ' +
        "Remove it or, if Pillion runs the job, add runtime: 'pillion'",
    );
  }
  if (!worker.options.idempotent) {
    throw refuse('deduplicate needs idempotent: true, since one run must do the work of all that are dropped');
  }
}
