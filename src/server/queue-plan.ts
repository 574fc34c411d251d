import { PillionError } from '../errors';
import type { QueueOption } from '../settings/options';
import type { CurrentSettings } from '../settings/settings';

const MAX_QUEUES = 5000;

/** What one capsule serves. Without `weights`, its queues are served strictly in order. */
export interface CapsulePlan {
  name: string;
  concurrency: number;
  queues: string[];
  weights: number[] | undefined;
}

/** `workerQueues` are served, with equal weights, when no queues are set and no named capsule has them. */
export function planCapsules(settings: CurrentSettings, workerQueues: readonly string[]): CapsulePlan[] {
  const { default: declaredDefault, ...others } = settings.capsules ?? {};
  const named = Object.entries(others).map(([name, { queues, concurrency }]) =>
    planCapsule(name, queues, concurrency ?? settings.concurrency),
  );
  const leftOver = [...new Set(workerQueues)].filter((queue) => !named.some(({ queues }) => queues.includes(queue)));
  const queues = settings.queues ?? declaredDefault?.queues ?? leftOver.map((queue) => [queue, 1] as const);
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
