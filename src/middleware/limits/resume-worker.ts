import { PillionError } from '../../errors';
import { Script } from '../../redis/script';
import type { Server } from '../../server/server';
import type { WorkerDefinition } from '../../worker/definition';
import { limitName, parseLimitName } from '../holds/hold';
import type { Limit, Policy } from './limit';
import sweepLua from './sweep.lua';

// The lines of this process's own limits are watched, so this is for those of others.
const INTERVAL_MS = 5000;
const REST_MS = 20;
const MIN_WAIT_MS = 5;
// In a rolling deploy some processes still have a limit that others have lost. They get this long to show it.
const REMOVED_LIMIT_MS = 3000;
// A class that this process does not know usually belongs to another fleet, which may be restarting.
const UNKNOWN_CLASS_MS = 60_000;

/** Releases the held jobs that no finishing job will. It runs inside every process, and on no queue. */
export function startResumeWorker(server: Server, policy: Policy, limits: ReadonlyMap<WorkerDefinition, Limit>): void {
  const { kind, module } = policy;
  const script = new Script(sweepLua);
  script.include(module);
  const waitingWorkers = `pillion:limits:${kind}`;
  const loop = server.every(INTERVAL_MS, sweepAll, { restMs: REST_MS });
  const wake = () => loop.wake();
  for (const { name } of limits.keys()) server.watch(`${waitingWorkers}:${limitName(name)}`, wake);

  async function sweepAll(): Promise<number> {
    const workers = await server.redis.run((redis) => redis.smembers(waitingWorkers));
    return Math.min(INTERVAL_MS, ...(await Promise.all(workers.map(sweep))));
  }

  /** Gives the time until the worker's lines are due again. */
  async function sweep(worker: string): Promise<number> {
    const definition = server.workers.get(parseLimitName(worker).worker);
    const limit = definition && limits.get(definition);
    const request = limit
      ? { module: module.name, terms: await limit.terms() }
      : { abandonedMs: definition ? REMOVED_LIMIT_MS : UNKNOWN_CLASS_MS };
    const argument = JSON.stringify({ kind, worker, queue: server.queues[0], ...request });
    const [waitMs, ...errors] = await server.redis.script<[number, ...string[]]>(script, argument);
    for (const error of errors) server.reportTrouble(new PillionError(error));
    return waitMs < 0 ? INTERVAL_MS : waitMs && Math.max(waitMs, MIN_WAIT_MS);
  }
}
