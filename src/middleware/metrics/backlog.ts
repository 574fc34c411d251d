import type { Metrics } from '../../observability/metrics/metrics';
import { keys } from '../../protocol/keys';
import type { Connection } from '../../redis/connection';
import type { Server } from '../../server/server';
import { ignore } from '../../support/promises';
import { queueLatencies } from './queue-latency';

type Reader = (redis: Connection, names: string[]) => Promise<(number | void)[]>;

/** What waits in Redis, read at each scrape. */
export function declareBacklogGauges(metrics: Metrics, servers: ReadonlySet<Server>): void {
  const gauge = (name: string, help: string, label: string, subjects: () => string[], read: Reader) => {
    const collect = async () => {
      const [server] = servers;
      const names = subjects();
      const values = server ? await read(server.redis, names) : [];
      return values.flatMap((value, at) => (value === undefined ? [] : [[{ [label]: names[at]! }, value] as const]));
    };
    metrics.gauge({ name, help, labels: [label], shared: true, collect });
  };
  const queues = () => [...new Set([...servers].flatMap((server) => server.queues))];
  const sets = () => [keys.schedule, keys.retry, keys.dead];

  gauge('pillion_queue_size', 'Jobs in the queue', 'queue', queues, (redis, names) =>
    sizesOf(redis, 'llen', names.map(keys.queue)),
  );
  gauge(
    'pillion_queue_latency_seconds',
    'Time that the oldest job has been in the queue',
    'queue',
    queues,
    queueLatencies,
  );
  gauge('pillion_set_size', 'Jobs that are scheduled, to be retried or dead', 'set', sets, (redis, names) =>
    sizesOf(redis, 'zcard', names),
  );
}

/** One key of the wrong type must not hide the others. */
function sizesOf(connection: Connection, command: 'llen' | 'zcard', names: string[]) {
  return connection.run((redis) => Promise.all(names.map((key) => redis[command](key).catch(ignore))));
}
