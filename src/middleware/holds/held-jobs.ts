import type { Pillion } from '../../pillion';
import { Script } from '../../redis/script';
import { type Hold, HOLD_KINDS, type HoldKind, holdKeys, isList } from './hold';
import sizesLua from './sizes.lua';

const holdSizes = new Script(sizesLua);

const PAGE = 200;

/** A Pillion instance, or a server. */
type Owner = Pick<Pillion, 'redis'>;

export interface SizedHold extends Hold {
  readonly size: number;
}

export interface HeldCount {
  jobs: number;
  /** If not, at least `jobs` are held. */
  isExact: boolean;
}

/** Every hold that has jobs, in no order. */
export async function listHolds(owner: Owner, kinds: readonly HoldKind[] = HOLD_KINDS): Promise<SizedHold[]> {
  const holds: SizedHold[] = [];
  for (const kind of kinds) {
    for (const [name, size] of (await readSizes(owner, kind)).sizes) if (size > 0) holds.push({ kind, name, size });
  }
  return holds;
}

/** Counts held jobs, reading the sizes of about `maxHolds` holds of each kind. */
export async function countHeld(owner: Owner, maxHolds = Infinity): Promise<HeldCount> {
  const count = { jobs: 0, isExact: true };
  for (const kind of HOLD_KINDS) {
    const { sizes, isComplete } = await readSizes(owner, kind, maxHolds);
    for (const size of sizes.values()) count.jobs += size;
    if (isComplete) continue;
    count.isExact = false;
    // A limit's hold leaves the index with its last job, so each has one. A buffer can expire and stay listed.
    if (isList({ kind })) continue;
    count.jobs += Math.max((await owner.redis.run((client) => client.scard(holdKeys.index(kind)))) - sizes.size, 0);
  }
  return count;
}

async function readSizes({ redis }: Owner, kind: HoldKind, maxHolds = Infinity) {
  const request = [holdKeys.index(kind), holdKeys.jobs({ kind, name: '' }), isList({ kind }) ? 'LLEN' : 'ZCARD'];
  const sizes = new Map<string, number>();
  let cursor = '0';
  do {
    const [next, names, counts] = await redis.script<[string, string[], number[]]>(holdSizes, ...request, cursor);
    names.forEach((name, index) => sizes.set(name, counts[index]!));
    cursor = next;
  } while (cursor !== '0' && sizes.size < maxHolds);
  return { sizes, isComplete: cursor === '0' };
}

/** The payloads on one page of a hold, oldest first. Those in a maintenance buffer may be any bytes. */
export async function readHeld({ redis }: Owner, hold: Hold, { offset = 0, count = PAGE } = {}): Promise<Buffer[]> {
  const range = [holdKeys.jobs(hold), offset, offset + count - 1];
  const page = (await redis.run((client) => client.callBuffer(isList(hold) ? 'lrange' : 'zrange', range))) as Buffer[];
  return isList(hold) ? page : page.map((member) => readMember(member).entry);
}

/**
 * All of a hold's jobs, in pages, from the newest page to the oldest. Jobs only move towards the head, so going this
 * way misses none that stays held, whatever is released or deleted meanwhile. It may give one twice.
 */
export async function* pagesOfHeld(owner: Owner, hold: Hold): AsyncGenerator<Buffer[]> {
  const size = await owner.redis.run((client) => client[isList(hold) ? 'llen' : 'zcard'](holdKeys.jobs(hold)));
  for (let end = size; end > 0; end -= PAGE) {
    const page = await readHeld(owner, hold, { offset: Math.max(end - PAGE, 0), count: Math.min(end, PAGE) });
    if (page.length > 0) yield page;
  }
}

/** Reads the form that `entries.lua` describes. */
export function readMember(member: Buffer): { entry: Buffer; queue?: string; heldAt: number | undefined } {
  const [head = '', rank, queueLength] = /^(\d+) (\d+) /.exec(member.toString('latin1', 0, 40)) ?? [];
  const start = head.length + Number(queueLength);
  if (!Number.isSafeInteger(Number(rank)) || start > member.length) return { entry: member, heldAt: undefined };
  return {
    entry: member.subarray(start),
    queue: member.toString('utf8', head.length, start) || undefined,
    heldAt: Number(rank) / 1000,
  };
}
