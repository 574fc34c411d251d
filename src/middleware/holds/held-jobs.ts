import type { Pillion } from '../../pillion';
import { replies } from '../../redis/connection';
import { type Hold, HOLD_KINDS, type HoldKind, holdKeys, isList } from './hold';

const PAGE = 200;

/** A Pillion instance, or a server. */
type Owner = Pick<Pillion, 'redis'>;

export interface SizedHold extends Hold {
  readonly size: number;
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
