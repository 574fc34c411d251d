import { PillionError } from '../../errors';
import { keys } from '../../protocol/keys';
import { Script } from '../../redis/script';
import type { Server } from '../server';
import promoteLua from './promote.lua';

const promote = new Script(promoteLua);

// However close together jobs are due or added, the sets are looked at no more often than this.
const REST_MS = 20;
// The sets are watched, so this is only a backstop.
const INTERVAL_MS = 60_000;

/** Moves jobs from `schedule` and `retry` to their queues as they fall due, until the server is quiet. */
export function startScheduler(server: Server): void {
  const loop = server.every(INTERVAL_MS, promoteDueJobs, { restMs: REST_MS });
  const wake = () => loop.wake();
  server.watch(keys.schedule, wake);
  server.watch(keys.retry, wake);

  async function promoteDueJobs(): Promise<number | undefined> {
    while (!server.isQuiet) {
      const [waitMs, ...errors] = await server.redis.script<[number, ...string[]]>(promote, server.queues[0]!);
      for (const error of errors) server.reportTrouble(new PillionError(error));
      if (waitMs !== 0) return waitMs < 0 ? undefined : Math.max(waitMs, REST_MS);
    }
    return undefined;
  }
}
