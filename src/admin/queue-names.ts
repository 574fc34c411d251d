import type { Pillion } from '../pillion';
import { keys } from '../protocol/keys';

/** Every queue that has been pushed to or paused, sorted. */
export async function queueNames({ redis }: Pillion): Promise<string[]> {
  const names = new Set<string>();
  for (const key of [keys.queues, keys.pausedQueues]) {
    await redis.run(async (client) => {
      for await (const page of client.sscanStream(key, { count: 1000 })) for (const name of page) names.add(name);
    });
  }
  return [...names].sort();
}
