import type { Gate } from '../../organizations/gate';
import type { Connection } from '../../redis/connection';
import { Script } from '../../redis/script';
import { maintenanceKeys } from './keys';
import unattributedLua from './unattributed.lua';

const script = new Script(unattributedLua);

const RENEWAL_MS = 60_000;

/** A worker that ran with no organization, and so may have touched the data of one in maintenance. */
export interface UnattributedWorker {
  name: string;
  lastRanAt: Date;
}

/** Tells Redis which workers ran with no organization while any was in maintenance. */
export class UnattributedRecorder {
  private recorded: ReadonlySet<string> = new Set();
  private recordedAt = 0;

  constructor(
    private readonly redis: Connection,
    private readonly gate: Gate,
    /** The middleware adds to it, and `record` empties it. */
    private readonly workers: Set<string>,
  ) {}

  async record(): Promise<void> {
    const { ids } = this.gate;
    const isDue = performance.now() - this.recordedAt > RENEWAL_MS;
    const news = {
      listed: [...ids].filter((id) => isDue || !this.recorded.has(id)),
      unlisted: [...this.recorded].filter((id) => !ids.has(id)),
      workers: [...this.workers],
    };
    if (Object.values(news).every((list) => list.length === 0)) return;
    await this.redis.script(script, JSON.stringify(news));
    for (const name of news.workers) this.workers.delete(name);
    this.recorded = ids;
    if (isDue) this.recordedAt = performance.now();
  }
}

/** Gives a function that tells, for an organization, which workers have run with none since its maintenance began. */
export async function readUnattributed(connection: Connection): Promise<(id: string) => UnattributedWorker[]> {
  const [since, scored] = await connection.run((redis) =>
    Promise.all([
      redis.hgetall(maintenanceKeys.since),
      redis.zrange(maintenanceKeys.unattributed, '0', '-1', 'WITHSCORES'),
    ]),
  );
  const workers: UnattributedWorker[] = [];
  for (let at = 0; at < scored.length; at += 2)
    workers.push({ name: scored[at]!, lastRanAt: new Date(+scored[at + 1]!) });
  return (id) => workers.filter(({ lastRanAt }) => +lastRanAt >= Number(since[id]));
}
