import { keys } from '../../protocol/keys';
import { readTimestamp } from '../../protocol/timestamps';
import type { Connection } from '../../redis/connection';
import { Script } from '../../redis/script';
import queueLatencyLua from './queue-latency.lua';

const enqueueTimes = new Script(queueLatencyLua);

const CHUNK = 250;

/**
 * For how many seconds the oldest job has been in each queue. Time in a hold is left out, since more processes would
 * not shorten it. An empty queue has 0, and one that cannot be read has nothing.
 */
export async function queueLatencies(redis: Connection, queues: readonly string[]): Promise<(number | undefined)[]> {
  const found: (string[] | null)[] = [];
  while (found.length < queues.length) {
    const chunk = queues.slice(found.length, found.length + CHUNK).map(keys.queue);
    found.push(...(await redis.script<typeof found>(enqueueTimes, ...chunk)));
  }
  return found.map((times) => (times ? secondsSinceEarliest(times) : undefined));
}

function secondsSinceEarliest(times: string[]): number | undefined {
  if (times.length === 0) return 0;
  const known = times.flatMap((time) => readTimestamp(Number.parseFloat(time)) ?? []);
  return known.length > 0 ? Math.max(0, Math.round(Date.now() - Math.min(...known))) / 1000 : undefined;
}
