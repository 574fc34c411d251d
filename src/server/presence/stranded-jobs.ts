import { jobClassOf } from '../../active-job/wrapper';
import { show } from '../../errors';
import { keys } from '../../protocol/keys';
import { decodePayload, type Payload } from '../../protocol/payload';
import { readTimestamp } from '../../protocol/timestamps';
import type { Server } from '../server';
import { findProcesses } from './processes';
import { forwardUnroutedJobs } from './unrouted-jobs';

const SURVEY_MS = 60_000;
// Longer than a deploy takes to start the processes of a new queue.
const STRANDED_MS = 60_000;
// Of more queues than this, each survey looks at a random sample.
const MAX_QUEUES = 200;

/** Sees to jobs that were enqueued under other routing rules than this server's, to a queue that nothing serves. */
export function watchForStrandedJobs(server: Server): void {
  forwardUnroutedJobs(server);
  server.every(SURVEY_MS, async () => {
    for (const queue of await unservedQueues(server)) {
      const oldest = await oldestJob(server, queue);
      const worker = oldest && server.workers.get(jobClassOf(oldest));
      if (!worker || Date.now() - (readTimestamp(oldest.enqueued_at) ?? 0) < STRANDED_MS) continue;
      const routed = server.pillion.router.routeOf(worker).queue;
      if (routed === queue) continue;
      server.pillion.logger.error(
        { queue, class: worker.name },
        `Jobs of ${worker.name} wait in the queue ${show(queue)}, which no process serves. This process routes ` +
          `${worker.name} to ${show(routed)}. Give whatever enqueues them the same routing rules, and serve ` +
          `${show(queue)} until it is empty`,
      );
    }
  });
}

async function unservedQueues({ redis, queues: own }: Server): Promise<string[]> {
  const known = await redis.run((client) => client.srandmember(keys.queues, MAX_QUEUES));
  const others = known.filter((queue) => !own.includes(queue));
  if (others.length === 0) return [];
  const served = new Set((await findProcesses(redis)).flatMap(({ queues }) => queues));
  return others.filter((queue) => !served.has(queue));
}

async function oldestJob({ redis }: Server, queue: string): Promise<Payload | undefined> {
  try {
    const entry = await redis.run((client) => client.lindexBuffer(keys.queue(queue), -1));
    return entry ? decodePayload(entry) : undefined;
  } catch {
    // A broken queue or entry is for the process that serves it to report.
    return undefined;
  }
}
