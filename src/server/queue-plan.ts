import { PillionError } from '../errors';
import type { QueueOption } from '../settings/options';
import type { CurrentSettings } from '../settings/settings';
import { ALL_QUEUES, expandQueues } from '../worker/routing/queues';
import type { Route } from '../worker/routing/router';

const MAX_QUEUES = 5000;

/** What one capsule serves. Without `weights`, its queues are served strictly in order. */
export interface CapsulePlan {
  name: string;
  concurrency: number;
  queues: string[];
  weights: number[] | undefined;
}

/** When no queues are set, or for `*`, the queues of `routes` that no named capsule has are served by their weights. */
export function planCapsules(settings: CurrentSettings, routes: readonly Route[]): CapsulePlan[] {
  const { default: declaredDefault, ...others } = settings.capsules ?? {};
  const named = Object.entries(others).map(([name, { queues, concurrency }]) =>
    planCapsule(name, expandQueues(queues, routes), concurrency ?? settings.concurrency),
  );
  const leftOver = routes.filter(({ queue }) => !named.some(({ queues }) => queues.includes(queue)));
  const queues = expandQueues(settings.queues ?? declaredDefault?.queues ?? [ALL_QUEUES], leftOver);
  const plans = [planCapsule('default', queues, declaredDefault?.concurrency ?? settings.concurrency), ...named];
  const serving = plans.filter((plan) => plan.queues.length > 0);
  if (serving.length > 0) return serving;
  throw new PillionError(
    'There is no queue to serve: no worker is loaded. Load your workers with -r, as in -r ./workers.ts.',
  );
}

function planCapsule(name: string, options: readonly QueueOption[], concurrency: number): CapsulePlan {
  const weights = new Map<string, number>();
  let isWeighted = false;
  for (const option of options) {
    const [queue, weight] = typeof option === 'string' ? [option, 0] : option;
    isWeighted ||= weight > 0;
    weights.set(queue, (weights.get(queue) ?? 0) + Math.max(weight, 1));
  }
  if (weights.size > MAX_QUEUES) {
    throw new PillionError(`The capsule ${name} has ${weights.size} queues, and the limit is ${MAX_QUEUES}. Split it.`);
  }
  return {
    name,
    concurrency,
    queues: [...weights.keys()],
    weights: isWeighted && weights.size > 1 ? [...weights.values()] : undefined,
  };
}
