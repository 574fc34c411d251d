import { createHash } from 'node:crypto';
import type { Connection } from '../redis/connection';
import { findProcesses } from '../server/presence/processes';
import type { Entry } from './entry';

const TTL_SECONDS = 90;

const keyOf = (digest: string) => `pillion:cron:schedule:${digest}`;

/** A process's schedule, for other processes to read. Those with the same schedule share one copy. */
export class PublishedSchedule {
  /** The process names it in its heartbeat, as `cron`. */
  readonly digest: string;
  private readonly json: string;

  constructor(entries: readonly Entry[]) {
    this.json = JSON.stringify(entries);
    this.digest = createHash('sha256').update(this.json).digest('hex').slice(0, 24);
  }

  async publish(connection: Connection): Promise<void> {
    await connection.run((redis) => redis.set(keyOf(this.digest), this.json, 'EX', TTL_SECONDS));
  }

  /** False if it is gone, and must be published again. */
  async renew(connection: Connection): Promise<boolean> {
    return (await connection.run((redis) => redis.expire(keyOf(this.digest), TTL_SECONDS))) === 1;
  }
}

/** The entries of every live process, those of the newest process last. */
export async function readPublishedEntries(connection: Connection): Promise<Entry[]> {
  const infos = (await findProcesses(connection)).map(({ info }) => info);
  const newestFirst = infos.sort((a, b) => Number(b.started_at) - Number(a.started_at));
  const digests = new Set(newestFirst.flatMap(({ cron }) => (typeof cron === 'string' ? cron : [])));
  if (digests.size === 0) return [];
  const schedules = await connection.run((redis) => redis.mget([...digests].reverse().map(keyOf)));
  return schedules.flatMap((json) => JSON.parse(json ?? '[]') as Entry[]);
}
