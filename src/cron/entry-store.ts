import type { Connection } from '../redis/connection';
import { Script } from '../redis/script';
import { Step, type StepArgument } from '../redis/step';
import eachEntryLua from './each-entry.lua';
import entriesLua from './entries.lua';
import type { CronStatus, Entry } from './entry';

const CHUNK = 100;
const eachEntry = new Script(eachEntryLua);

export type Refusal = 'early' | 'taken' | 'disabled' | 'unshareable';

export interface Tick {
  at: number;
  /** The same time of day after clocks go back. */
  echo: number | undefined;
  /** Whether Ruby is sure to read the entry as Pillion does. */
  isShareable: boolean;
}

export interface EntryState {
  status: CronStatus;
  lastRun: Date | undefined;
  /** Absent unless sidekiq-cron has the entry. */
  rubyStatus: CronStatus | undefined;
}

/** Gives for each entry the time up to which it has been dealt with, and whether sidekiq-cron has it too. */
export async function registerEntries(redis: Connection, entries: readonly Entry[]) {
  const calls = entries.map((entry) => [...identify(entry), entry.cron]);
  const replies = await callEach<[number, number]>(redis, 'register', calls);
  return replies.map(([cursor, inRuby]) => ({ cursor, isInRuby: inRuby === 1 }));
}

export async function readStates(redis: Connection, entries: readonly Entry[]): Promise<EntryState[]> {
  type Reply = [enabled: number, ownRun: string | null, rubyStatus: string | null, rubyRun: string | null];
  const replies = await callEach<Reply>(redis, 'describe', entries.map(identify));
  return replies.map(([enabled, ownRun, rubyStatus, rubyRun]) => {
    const lastRun = Math.max(Number(ownRun), Date.parse(rubyRun ?? '') || 0);
    return {
      status: statusOf(enabled === 1),
      lastRun: lastRun > 0 ? new Date(lastRun) : undefined,
      rubyStatus: rubyStatus === null ? undefined : statusOf(rubyStatus === 'enabled'),
    };
  });
}

export async function writeStatus(redis: Connection, entry: Entry, status: CronStatus): Promise<void> {
  await callEach(redis, 'set_status', [[...identify(entry), status]]);
}

export function claimStep(entry: Entry, tick: Tick, onRefusal: (reason: Refusal) => void): Step {
  return new Step(entriesLua, 'claim', claimArguments(entry, tick), (reason) => onRefusal(reason as Refusal));
}

export async function forgoTick(redis: Connection, entry: Entry, tick: Tick): Promise<void> {
  await callEach(redis, 'forgo', [claimArguments(entry, tick)]);
}

export function noteRunStep({ name }: Entry): Step {
  return new Step(entriesLua, 'note_run', [name]);
}

export async function redisTime(connection: Connection): Promise<number> {
  const [seconds, microseconds] = await connection.run((redis) => redis.time());
  return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
}

function identify({ name, namespace, status }: Entry): StepArgument[] {
  return [name.toWellFormed(), namespace.toWellFormed(), status];
}

function claimArguments(entry: Entry, { at, echo, isShareable }: Tick): StepArgument[] {
  return [...identify(entry), at, isoSecond(at), echo === undefined ? '' : isoSecond(echo), +isShareable];
}

/** As Ruby's `iso8601` writes it. */
export function isoSecond(time: number | Date): string {
  return `${new Date(time).toISOString().slice(0, 19)}Z`;
}

function statusOf(isEnabled: boolean): CronStatus {
  return isEnabled ? 'enabled' : 'disabled';
}

async function callEach<Reply>(redis: Connection, name: string, calls: StepArgument[][]): Promise<Reply[]> {
  const replies: Reply[] = [];
  for (let start = 0; start < calls.length; start += CHUNK) {
    replies.push(...(await redis.script<Reply[]>(eachEntry, name, JSON.stringify(calls.slice(start, start + CHUNK)))));
  }
  return replies;
}
