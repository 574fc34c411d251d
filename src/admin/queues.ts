import { queueLatencies } from '../middleware/metrics/queue-latency';
import type { Pillion } from '../pillion';
import { keys } from '../protocol/keys';
import * as is from '../settings/rules';
import { sizesOf, storeOf } from './jobs/place';
import type { Processes } from './processes';
import { queueNames } from './queue-names';

/** A queue's backlog, and who serves it. */
export interface QueueSummary {
  name: string;
  size: number;
  /** For how many seconds its oldest job has been in it. */
  latency: number;
  paused: boolean;
  /** How many live processes that are not quiet serve it. */
  processes: { pillion: number; ruby: number };
}

/** Lists and changes queues. */
export class Queues {
  /** @internal */
  constructor(
    private readonly pillion: Pillion,
    private readonly processes: Processes,
  ) {}

  /** Every queue that has been pushed to, is paused or is served, by name. */
  async list(): Promise<QueueSummary[]> {
    const [known, processes, paused] = await Promise.all([
      queueNames(this.pillion),
      this.processes.list(),
      this.pillion.redis.run(async (redis) => new Set(await redis.smembers(keys.pausedQueues))),
    ]);
    const names = [...new Set([...known, ...processes.flatMap(({ queues }) => queues)])].sort();
    const stores = names.map((name) => storeOf(`queue:${name}`));
    const [sizes, latencies] = await Promise.all([
      sizesOf(this.pillion, stores),
      queueLatencies(this.pillion.redis, names),
    ]);
    const queues = new Map<string, QueueSummary>();
    names.forEach((name, index) => {
      const [size, latency] = [sizes[index]!, latencies[index] ?? 0];
      queues.set(name, { name, size, latency, paused: paused.has(name), processes: { pillion: 0, ruby: 0 } });
    });
    for (const { runtime, quiet, queues: served } of processes) {
      if (!quiet) for (const name of served) queues.get(name)!.processes[runtime]++;
    }
    return [...queues.values()];
  }

  /** No Pillion process takes jobs from a paused queue. Tells whether it was running before. */
  pause(name: string): Promise<boolean> {
    return this.mark('sadd', name);
  }

  /** Tells whether it was paused. */
  resume(name: string): Promise<boolean> {
    return this.mark('srem', name);
  }

  private async mark(command: 'sadd' | 'srem', name: string): Promise<boolean> {
    is.check('The queue', { name }, { name: is.required(is.text) });
    return (await this.pillion.redis.run((redis) => redis[command](keys.pausedQueues, name))) === 1;
  }
}
