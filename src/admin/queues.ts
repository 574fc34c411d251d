import type { Pillion } from '../pillion';
import { keys } from '../protocol/keys';
import { readTimestamp } from '../protocol/timestamps';
import { Script } from '../redis/script';
import * as is from '../settings/rules';
import { sizesOf, storeOf } from './jobs/place';
import oldestLua from './oldest.lua';
import type { Processes } from './processes';
import { queueNames } from './queue-names';

const oldest = new Script(oldestLua);

const CHUNK = 250;

/** A queue's backlog, and who serves it. */
export interface QueueSummary {
  name: string;
  size: number;
  /** For how many seconds its next job has waited. */
  latency: number;
  paused: boolean;
  /** How many live processes that are not quiet serve it. */
  processes: { pillion: number; ruby: number };
}

/** Lists and changes queues. */
export class Queues {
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
    const [sizes, latencies] = await Promise.all([sizesOf(this.pillion, stores), this.latencies(names)]);
    const queues = new Map<string, QueueSummary>();
    names.forEach((name, index) => {
      const [size, latency] = [sizes[index]!, latencies[index]!];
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

  private async latencies(names: readonly string[]): Promise<number[]> {
    const times: string[] = [];
    while (times.length < names.length) {
      const chunk = names.slice(times.length, times.length + CHUNK).map(keys.queue);
      times.push(...(await this.pillion.redis.script<string[]>(oldest, ...chunk)));
    }
    const now = Date.now();
    return times.map((time) => Math.max(now - (readTimestamp(Number.parseFloat(time)) ?? now), 0) / 1000);
  }
}
