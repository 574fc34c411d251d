import type { Pillion } from '../../pillion';
import { Script } from '../../redis/script';
import type { WorkerDefinition } from '../../worker/definition';
import type { AdaptiveOptions } from './options';
import throttleLua from './throttle.lua';

const throttle = new Script(throttleLua);

/** Tells Redis whether this process sees strain, and gives the cap that the worker's processes share. */
export async function adaptCap(
  pillion: Pillion,
  { name, options }: WorkerDefinition,
  { interval = 10, min = 1 }: AdaptiveOptions,
  { declared, isStrained }: { declared: number; isStrained: boolean },
): Promise<number> {
  const args = [name, declared, min, Math.ceil(interval * 1000), Number(isStrained)];
  const [cap, hasShrunk] = await pillion.redis.script<[number, number]>(throttle, ...args);
  if (hasShrunk) {
    const details = { class: name, current_limit: cap, max_concurrent_jobs: declared };
    pillion.logger.warn(details, `${name} is under strain, so its concurrency limit is now ${cap} of ${declared}`);
    pillion.metrics
      .counter({
        name: 'sidekiq_throttling_events_total',
        help: 'Times that strain shrank a concurrency limit',
        labels: ['worker', 'strategy', 'feature_category'],
      })
      .series({ worker: name, strategy: 'HardThrottle', feature_category: options.featureCategory ?? '' })
      .inc();
  }
  return cap;
}
