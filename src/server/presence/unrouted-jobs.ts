import { jobClassOf } from '../../active-job/wrapper';
import { show } from '../../errors';
import { editPayload } from '../../protocol/edit-payload';
import { keys } from '../../protocol/keys';
import { decodePayload, InvalidPayloadError } from '../../protocol/payload';
import { replies } from '../../redis/connection';
import { Script, type ScriptArgument } from '../../redis/script';
import type { Route } from '../../worker/routing/router';
import type { Server } from '../server';
import forwardLua from './forward.lua';
import { findProcesses } from './processes';

const SURVEY_MS = 5000;
const PAGE = 100;

const script = new Script(forwardLua);

/**
 * A process that lacks the routing rules enqueues to each worker's own queue. Where the rules have left such a queue
 * with no process, this sends its jobs on to where they belong.
 */
export function forwardUnroutedJobs(server: Server): void {
  const inUse = new Set([...server.queues, ...server.routes.map(({ queue }) => queue)]);
  const routes = server.routes.filter(({ worker }) => !inUse.has(worker.queue));
  if (routes.length === 0) return;
  const ownQueues = [...new Set(routes.map(({ worker }) => worker.queue))];
  const warned = new Set<string>();

  server.every(SURVEY_MS, async () => {
    const waiting = await withJobsToRun(server, ownQueues);
    if (waiting.length === 0) return;
    const served = new Set((await findProcesses(server.redis)).flatMap(({ queues }) => queues));
    let mayHaveMore = false;
    for (const own of waiting.filter((queue) => !served.has(queue))) {
      const onward = routes.filter(({ worker, queue }) => worker.queue === own && served.has(queue));
      if ((await forwardPage(server, own, onward)) === 0) continue;
      mayHaveMore = true;
      if (!warned.has(own)) warn(server, own);
      warned.add(own);
    }
    return mayHaveMore ? 0 : undefined;
  });
}

/** Leaves out the queues that are empty or paused. */
async function withJobsToRun({ redis }: Server, queues: string[]): Promise<string[]> {
  if ((await redis.run((client) => client.exists(queues.map(keys.queue)))) === 0) return [];
  const commands = queues.map((queue) => ['type', keys.queue(queue)]);
  const [paused, types] = await redis.run((client) =>
    Promise.all([client.smembers(keys.pausedQueues), replies<string>(client.pipeline(commands))]),
  );
  return queues.filter((queue, index) => types[index] === 'list' && !paused.includes(queue));
}

async function forwardPage({ redis }: Server, queue: string, routes: Route[]): Promise<number> {
  const entries = await redis.run((client) => client.lrangeBuffer(keys.queue(queue), -PAGE, -1));
  const moves = entries.toReversed().flatMap((entry) => moveOf(entry, routes));
  return moves.length === 0 ? 0 : redis.script<number>(script, queue, PAGE, ...moves);
}

function moveOf(entry: Buffer, routes: Route[]): ScriptArgument[] {
  try {
    const name = jobClassOf(decodePayload(entry));
    const queue = routes.find(({ worker }) => worker.name === name)?.queue;
    return queue ? [entry, queue, editPayload(entry.toString(), { queue })] : [];
  } catch (error) {
    if (error instanceof InvalidPayloadError) return [];
    throw error;
  }
}

function warn({ pillion }: Server, queue: string): void {
  pillion.logger.warn(
    { queue },
    `Jobs were enqueued to ${show(queue)}, which no process serves, and are sent on to the queues that the routing ` +
      'rules name. Give whatever enqueues them the same rules, and they will start sooner',
  );
}
