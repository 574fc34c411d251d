import type { Redis } from 'ioredis';
import type { Metrics } from '../../observability/metrics/metrics';
import { keys } from '../../protocol/keys';
import { decodePayload } from '../../protocol/payload';
import { readTimestamp } from '../../protocol/timestamps';
import type { Server } from '../../server/server';
import { ignore } from '../../support/promises';

type Reader = (redis: Redis, name: string) => Promise<number | undefined>;

/** What waits in Redis, read at each scrape. */
export function declareBacklogGauges(metrics: Metrics, servers: ReadonlySet<Server>): void {
  const gauge = (name: string, help: string, label: string, subjects: () => string[], read: Reader) => {
    const collect = async () => {
      const [server] = servers;
      const names = subjects();
      // One key of the wrong type must not hide the others.
      const values = await server?.redis.run((redis) =>
        Promise.all(names.map((each) => read(redis, each).catch(ignore))),
      );
      return (values ?? []).flatMap((value, at) =>
        value === undefined ? [] : [[{ [label]: names[at]! }, value] as const],
      );
    };
    metrics.gauge({ name, help, labels: [label], shared: true, collect });
  };
  const queues = () => [...new Set([...servers].flatMap((server) => server.queues))];
  const sets = () => [keys.schedule, keys.retry, keys.dead];

  gauge('pillion_queue_size', 'Jobs in the queue', 'queue', queues, (redis, queue) => redis.llen(keys.queue(queue)));
  gauge('pillion_queue_latency_seconds', 'Age of the next job in the queue', 'queue', queues, latencyOf);
  gauge('pillion_set_size', 'Jobs that are scheduled, to be retried or dead', 'set', sets, (redis, set) =>
    redis.zcard(set),
  );
}

async function latencyOf(redis: Redis, queue: string): Promise<number | undefined> {
  const entry = await redis.lindex(keys.queue(queue), -1);
  if (entry === null) return 0;
  const { enqueued_at, created_at } = decodePayload(entry);
  const enqueuedAt = readTimestamp(enqueued_at ?? created_at);
  return enqueuedAt && Math.max(0, Math.round(Date.now() - enqueuedAt)) / 1000;
}
