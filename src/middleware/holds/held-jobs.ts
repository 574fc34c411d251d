import type { Pillion } from '../../pillion';
import { editPayload } from '../../protocol/edit-payload';
import { replies } from '../../redis/connection';
import { Script } from '../../redis/script';
import changeLua from './change.lua';
import { type Hold, HOLD_KINDS, type HoldKind, holdKeys, isList } from './hold';

const change = new Script(changeLua);

const PAGE = 200;

/** A Pillion instance, or a server. */
type Owner = Pick<Pillion, 'redis'>;

export interface SizedHold extends Hold {
  readonly size: number;
}

export interface HeldJob {
  readonly hold: Hold;
  /** Where it stood when it was read, from 0. */
  readonly position: number;
  /** The payload's bytes, for `decodePayload`. Those in a maintenance buffer may be anything. */
  readonly entry: Buffer;
  /** When a limit first held it, in epoch milliseconds. */
  readonly heldAt: number | undefined;
  /** Its form in Redis. */
  readonly stored: Buffer;
}

/** Every hold that has jobs, in no order. */
export async function listHolds({ redis }: Owner, kinds: readonly HoldKind[] = HOLD_KINDS): Promise<SizedHold[]> {
  const found = new Map<string, SizedHold>();
  for (const kind of kinds) {
    let cursor = '0';
    do {
      const [next, names] = await redis.run((client) => client.sscan(holdKeys.index(kind), cursor, 'COUNT', PAGE));
      const holds = names.map((name) => ({ kind, name }));
      const commands = holds.map((hold) => [isList(hold) ? 'llen' : 'zcard', holdKeys.jobs(hold)]);
      const sizes = await redis.run((client) => replies<number>(client.pipeline(commands)));
      holds.forEach((hold, index) => found.set(holdKeys.jobs(hold), { ...hold, size: sizes[index]! }));
      cursor = next;
    } while (cursor !== '0');
  }
  return [...found.values()].filter(({ size }) => size > 0);
}

/** One page of a hold's jobs, oldest first. */
export async function readHeld({ redis }: Owner, hold: Hold, { offset = 0, count = PAGE } = {}): Promise<HeldJob[]> {
  if (count <= 0) return [];
  const range = [holdKeys.jobs(hold), offset, offset + count - 1];
  const page = await redis.run((client) => client.callBuffer(isList(hold) ? 'lrange' : 'zrange', range));
  return (page as Buffer[]).map((stored, index) => ({
    hold,
    position: offset + index,
    stored,
    ...(isList(hold) ? { entry: stored, heldAt: undefined } : readMember(stored)),
  }));
}

/**
 * All of a hold's jobs, in pages, from the newest page to the oldest. Jobs only move towards the head, so going this
 * way misses none that stays held, whatever is released or deleted meanwhile. It may give one twice.
 */
export async function* pagesOfHeld(owner: Owner, hold: Hold): AsyncGenerator<HeldJob[]> {
  const size = await owner.redis.run((client) => client[isList(hold) ? 'llen' : 'zcard'](holdKeys.jobs(hold)));
  for (let end = size; end > 0; end -= PAGE) {
    const page = await readHeld(owner, hold, { offset: Math.max(end - PAGE, 0), count: Math.min(end, PAGE) });
    if (page.length > 0) yield page;
  }
}

/** Deletes jobs, and gives those that were still held. */
export function deleteHeld(owner: Owner, jobs: readonly HeldJob[]): Promise<HeldJob[]> {
  return changeHeld(owner, jobs, () => ['', '']);
}

/** Gives jobs another queue to be released to. They keep their places. Gives those that were still held. */
export function moveHeld(owner: Owner, jobs: readonly HeldJob[], queue: string): Promise<HeldJob[]> {
  return changeHeld(owner, jobs, ({ entry }) => [queue, editPayload(entry.toString(), { queue })]);
}

async function changeHeld(
  { redis }: Owner,
  jobs: readonly HeldJob[],
  replacement: (job: HeldJob) => [queue: string, payload: string],
): Promise<HeldJob[]> {
  const changed: HeldJob[] = [];
  for (let start = 0, end = 1; start < jobs.length; start = end++) {
    const { hold } = jobs[start]!;
    while (end < jobs.length && end - start < PAGE && holdKeys.jobs(jobs[end]!.hold) === holdKeys.jobs(hold)) end++;
    const chunk = jobs.slice(start, end);
    const changes = chunk.flatMap((job) => [job.position, job.stored, ...replacement(job)]);
    const wasHeld = await redis.script<number[]>(change, hold.kind, hold.name, ...changes);
    changed.push(...chunk.filter((_, index) => wasHeld[index]));
  }
  return changed;
}

/** Reads the form that `entries.lua` describes. */
export function readMember(member: Buffer): { entry: Buffer; queue: string; heldAt: number } {
  const [head, rank, queueLength] = /^(\d+) (\d+) /.exec(member.toString('latin1', 0, 40))!;
  const start = head.length + Number(queueLength);
  return {
    entry: member.subarray(start),
    queue: member.toString('utf8', head.length, start),
    heldAt: Number(rank) / 1000,
  };
}
