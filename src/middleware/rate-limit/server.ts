import type { Pillion } from '../../pillion';
import type { WorkerDefinition } from '../../worker/definition';
import type { Limit } from '../limits/limit';
import { LimitMiddleware } from '../limits/limit-middleware';
import startsLua from './starts.lua';

/** Caps how many of a worker's jobs start within an interval. */
export class RateLimitServer extends LimitMiddleware<Limit> {
  readonly name = 'RateLimit';

  constructor(pillion: Pillion) {
    super(pillion, { kind: 'rate_limit', module: startsLua });
  }

  protected createLimit({ options: { rateLimit } }: WorkerDefinition): Limit | undefined {
    if (!rateLimit) return undefined;
    const terms = [rateLimit.limit, Math.ceil(rateLimit.interval * 1000)];
    return { per: rateLimit.per, terms: () => terms };
  }
}
