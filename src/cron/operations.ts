import { PillionError, show } from '../errors';
import type { Pillion } from '../pillion';
import { closestName } from '../support/spelling';
import { registry } from '../worker/registry';
import { enqueueEntry } from './enqueue';
import { type CronStatus, type Entry, expressionOf, isOwn, type OwnEntry } from './entry';
import { noteRunStep, readStates, redisTime, writeStatus } from './entry-store';
import { readPublishedEntries } from './published';
import { loadSchedule } from './schedule';

/** A cron entry, and who fires it. */
export interface CronListing {
  name: string;
  className: string;
  cron: string;
  description: string | undefined;
  /** `both` when sidekiq-cron has the entry too. */
  firedBy: 'pillion' | 'both' | 'ruby';
  status: CronStatus;
  /** Whether a live Pillion process fires it or, if it is left to Ruby, whether sidekiq-cron has it. */
  isLive: boolean;
  queue: string | undefined;
  organizationId: string | undefined;
  lastRun: Date | undefined;
  /** Absent when the entry is disabled or left to Ruby. */
  nextRun: Date | undefined;
}

type FoundEntry = Entry & { isLive?: boolean };

/** The entries of live processes, and those that this process would schedule, in order of name. */
export async function listCronEntries(pillion: Pillion): Promise<CronListing[]> {
  const entries = [...(await findEntries(pillion)).values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  const [states, now] = await Promise.all([readStates(pillion.redis, entries), redisTime(pillion.redis)]);
  return entries.map((entry, index) => {
    const { name, className, cron, description, job, isLive = false } = entry;
    const { status, rubyStatus, lastRun } = states[index]!;
    const next = job && expressionOf(entry).next(now);
    return {
      name,
      className,
      cron,
      description,
      firedBy: !job ? 'ruby' : rubyStatus ? 'both' : 'pillion',
      status: job ? status : (rubyStatus ?? entry.status),
      isLive: job ? isLive : rubyStatus !== undefined,
      queue: job?.queue,
      organizationId: job?.organizationId,
      lastRun,
      nextRun: next && next < Infinity && status === 'enabled' ? new Date(next) : undefined,
    };
  });
}

/** Enqueues an entry's job now, even if it is disabled, and uses up no tick. Gives the jid, or null if cancelled. */
export async function runCronEntry(pillion: Pillion, name: string): Promise<string | null> {
  const entry = await findOwnEntry(pillion, name);
  // A published worker has lost its functions, so the real one is better where it is loaded.
  const worker = registry.find(entry.className) ?? entry.job.worker;
  const job = { ...entry.job, worker };
  return enqueueEntry(pillion, { ...entry, job }, noteRunStep(entry), await redisTime(pillion.redis));
}

/** Holds for every process and across restarts. If Ruby has the entry and disagrees, it throws after the change. */
export async function setCronStatus(pillion: Pillion, name: string, status: CronStatus): Promise<void> {
  const entry = await findOwnEntry(pillion, name);
  await writeStatus(pillion.redis, entry, status);
  const [state] = await readStates(pillion.redis, [entry]);
  if ((state!.rubyStatus ?? status) === status) return;
  const effect = status === 'enabled' ? 'has it disabled, so it does not fire' : 'has it too, and goes on firing it';
  throw new PillionError(`${show(name)} is ${status} in Pillion, but sidekiq-cron ${effect}. Change it there as well.`);
}

/** Where several have one name, an entry that Pillion fires wins, and then the newest process's. */
async function findEntries(pillion: Pillion): Promise<Map<string, FoundEntry>> {
  const local = await loadSchedule(pillion, registry.runnable(pillion.settings.current.workers));
  const published = (await readPublishedEntries(pillion.redis)).map((entry) => ({ ...entry, isLive: isOwn(entry) }));
  const all: FoundEntry[] = [...local, ...published];
  return new Map([...all, ...all.filter(isOwn)].map((entry) => [entry.name, entry]));
}

async function findOwnEntry(pillion: Pillion, name: string): Promise<OwnEntry> {
  const entries = await findEntries(pillion);
  const entry = entries.get(name);
  if (entry && isOwn(entry)) return entry;
  if (entry) {
    throw new PillionError(
      `The cron entry ${show(name)} is left to Ruby: no process here has a worker for it. ` +
        `Use sidekiq-cron's page, or load ${entry.className} with -r.`,
    );
  }
  const meant = closestName(name, [...entries.keys()]);
  const remedy = meant ? `Did you mean ${show(meant)}?` : 'See pillion cron list.';
  throw new PillionError(`There is no cron entry ${show(name)}. ${remedy}`);
}
