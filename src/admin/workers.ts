import { waitTargetSeconds } from '../observability/urgency';
import type { Pillion } from '../pillion';
import { keys } from '../protocol/keys';
import { replies } from '../redis/connection';
import type { PublishedWorker } from '../server/presence/catalogue';
import type { Urgency } from '../worker/options';
import { type Counts, noCounts, readActivity } from './activity';

/** A worker's options and recent figures. */
export interface WorkerSummary {
  name: string;
  /** Absent where no live Pillion process has the worker, as for Ruby's. */
  queue: string | undefined;
  featureCategory: string | undefined;
  urgency: Urgency | undefined;
  /** All that `@worker` declares. A function stands as the text `(function)`. */
  options: PublishedWorker['options'];
  /** How many live processes have loaded it. */
  processes: number;
  /** In the period. It includes the failed. */
  processed: number;
  failed: number;
  perMinute: number;
  /** The mean, of the jobs that succeeded. */
  durationMs: number | undefined;
  /** The mean time from enqueue to start. */
  waitMs: number | undefined;
  /** The longest wait that its urgency allows. */
  targetMs: number | undefined;
  /** How many waited longer than that. */
  late: number;
}

type Known = PublishedWorker & { processes: number };

/** The workers of the live Pillion processes, and every other class that ran in the last `minutes`, by name. */
export async function listWorkers(pillion: Pillion, minutes: number): Promise<WorkerSummary[]> {
  const [known, activity] = await Promise.all([publishedWorkers(pillion), readActivity(pillion, minutes)]);
  const totals = new Map([...known.keys()].map((name) => [name, noCounts()]));
  for (const [name, counts] of activity.flatMap(({ classes }) => [...classes])) {
    const total = totals.get(name) ?? noCounts();
    for (const count of Object.keys(total) as (keyof Counts)[]) total[count] += counts[count];
    totals.set(name, total);
  }
  const elapsedMinutes = Math.max(Date.now() - activity[0]!.at, 1000) / 60_000;
  return [...totals.keys()].sort().map((name) => summarize(name, known.get(name), totals.get(name)!, elapsedMinutes));
}

function summarize(name: string, worker: Known | undefined, counts: Counts, minutes: number): WorkerSummary {
  const { processed, failed, ms, waited, waitMs, late } = counts;
  const options = worker?.options ?? {};
  const urgency = options.urgency as Urgency | undefined;
  const target = waitTargetSeconds(urgency);
  return {
    name,
    queue: worker?.queue,
    featureCategory: options.featureCategory as string | undefined,
    urgency,
    options,
    processes: worker?.processes ?? 0,
    processed,
    failed,
    perMinute: processed / minutes,
    durationMs: processed > failed ? ms / (processed - failed) : undefined,
    waitMs: waited > 0 ? waitMs / waited : undefined,
    targetMs: target && target * 1000,
    late,
  };
}

function publishedWorkers({ redis }: Pillion): Promise<Map<string, Known>> {
  return redis.run(async (client) => {
    const identities = await client.smembers(keys.processes);
    const commands = identities.map((identity) => ['hget', identity, 'workers_digest']);
    const digests = await replies<string | null>(client.pipeline(commands));
    const known = new Map<string, Known>();
    for (const digest of new Set(digests.filter(Boolean))) {
      const processes = digests.filter((other) => other === digest).length;
      const json = await client.hget(identities[digests.indexOf(digest)]!, 'workers');
      for (const worker of JSON.parse(json ?? '[]') as PublishedWorker[]) {
        known.set(worker.name, { ...worker, processes: processes + (known.get(worker.name)?.processes ?? 0) });
      }
    }
    return known;
  });
}
