import { PillionError } from '../../errors';
import { Script } from '../../redis/script';
import type { Server } from '../server';
import { findRubyProcesses, type LiveProcess } from './processes';
import trimDeadLua from './trim-dead.lua';

const SURVEY_MS = 5000;
const WHY = 'Ruby fails jobs of classes that it does not know, and with retry: false deletes them.';
const trimDead = new Script(trimDeadLua);

/** Keeps out of the way of the Ruby processes that share this Redis. */
export class Neighbours {
  private warnedOf = new Set<string>();

  constructor(private readonly server: Server) {}

  async refuseSharedQueues(): Promise<void> {
    const [clash] = this.clashes(await findRubyProcesses(this.server.redis));
    if (clash) throw new PillionError(`${clash} ${WHY} Give Pillion queues of its own with -q, or pass --share-queue.`);
  }

  start(): void {
    this.server.every(SURVEY_MS, () => this.survey());
  }

  private async survey(): Promise<number | undefined> {
    const { redis, pillion, heartbeat } = this.server;
    const rubies = await findRubyProcesses(redis);
    const clashes = this.clashes(rubies);
    for (const clash of clashes) if (!this.warnedOf.has(clash)) pillion.logger.warn(`${clash} ${WHY}`);
    this.warnedOf = new Set(clashes);

    // Ruby trims the dead set too, and its limits may be higher than ours.
    if (rubies.length > 0 || heartbeat.hasFailedLately) return undefined;
    const { deadMaxJobs, deadTimeoutInSeconds } = pillion.settings.current;
    return (await redis.script<number>(trimDead, deadMaxJobs, deadTimeoutInSeconds)) ? 0 : undefined;
  }

  private clashes(rubies: LiveProcess[]): string[] {
    if (this.server.pillion.settings.current.shareQueue) return [];
    return rubies.flatMap(({ identity, queues }) => {
      const shared = queues.find((queue) => this.server.queues.includes(queue));
      return shared === undefined ? [] : [`The Ruby process ${identity} serves the queue '${shared}' too.`];
    });
  }
}
