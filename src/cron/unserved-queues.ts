import { findProcesses } from '../server/presence/processes';
import type { Server } from '../server/server';
import type { OwnEntry } from './entry';

const REPEAT_MS = 10 * 60_000;

/** Warns of entries whose jobs would pile up. */
export class UnservedQueues {
  private readonly warnedAt = new Map<string, number>();

  constructor(private readonly server: Server) {}

  async check(entries: readonly OwnEntry[]): Promise<void> {
    const doubtful = entries.filter(({ job }) => this.isDoubtful(job.queue));
    if (doubtful.length === 0) return;
    const served = new Set((await findProcesses(this.server.redis)).flatMap(({ queues }) => queues));
    for (const entry of doubtful) {
      const { queue } = entry.job;
      if (served.has(queue) || !this.isDoubtful(queue)) continue;
      this.warnedAt.set(queue, performance.now());
      this.server.pillion.logger.warn(
        { cron_entry: entry.name, queue },
        `The cron entry '${entry.name}' goes to the queue '${queue}', which no live process serves. ` +
          `Its jobs wait there until one starts with -q ${queue}`,
      );
    }
  }

  private isDoubtful(queue: string): boolean {
    const sinceWarning = performance.now() - (this.warnedAt.get(queue) ?? -Infinity);
    return sinceWarning > REPEAT_MS && !this.server.queues.includes(queue);
  }
}
