import { PillionError, show } from '../../errors';
import { listHolds } from '../../middleware/holds/held-jobs';
import { type Hold, HOLD_KINDS, type HoldKind, holdKeys, isList } from '../../middleware/holds/hold';
import type { Pillion } from '../../pillion';
import { keys } from '../../protocol/keys';
import { queueNames } from '../queue-names';

/** Sidekiq's three sorted sets. */
export type JobSet = 'dead' | 'retry' | 'scheduled';
/** Somewhere that jobs wait. */
export type Place = JobSet | `queue:${string}` | `held:${HoldKind}:${string}`;
/** One place, or a family of them. `waiting` is everything but `dead`. */
export type Scope = Place | 'queues' | 'held' | 'waiting' | 'all';

/** How a place is stored. The head of a queue is its right end, and that of a buffer its left. */
export interface Store {
  place: Place;
  key: string;
  shape: 'queue' | 'buffer' | 'set';
  queue?: string;
  hold?: Hold;
}

const SET_KEYS = new Map<string, string>([
  ['dead', keys.dead],
  ['retry', keys.retry],
  ['scheduled', keys.schedule],
]);
// The way that jobs travel, so that a walk meets a job again which moved on before the walk had reached it.
const TRAVEL_ORDER = ['dead', 'retry', 'scheduled', 'held', 'queue'];

export function heldPlace({ kind, name }: Hold): Place {
  return `held:${kind}:${name}`;
}

export function storeOf(place: Place): Store {
  const setKey = SET_KEYS.get(place);
  if (setKey) return { place, key: setKey, shape: 'set' };
  const [, queue, kind, name] = /^(?:queue:(.*)|held:(\w+):(.*))$/s.exec(place) ?? [];
  if (queue !== undefined) return { place, key: keys.queue(queue), shape: 'queue', queue };
  if (!HOLD_KINDS.includes(kind as HoldKind)) {
    throw new PillionError(
      `There is no place ${show(place)}. Use scheduled, retry, dead, queue:<name> or held:<kind>:<name>.`,
    );
  }
  const hold = { kind: kind as HoldKind, name: name! };
  return { place, key: holdKeys.jobs(hold), shape: isList(hold) ? 'buffer' : 'set', hold };
}

export function isFamily(scope: string): scope is Exclude<Scope, Place> {
  return ['queues', 'held', 'waiting', 'all'].includes(scope);
}

/** The places in a scope, in no order, and how many entries they have together. */
export async function survey(pillion: Pillion, scope: Scope): Promise<{ places: Place[]; size: number }> {
  const holds = isFamily(scope) && scope !== 'queues' ? await listHolds(pillion) : [];
  const others = await placesBesideHolds(pillion, scope);
  const sizes = [...holds.map(({ size }) => size), ...(await sizesOf(pillion, others.map(storeOf)))];
  return { places: [...holds.map(heldPlace), ...others], size: sum(sizes) };
}

async function placesBesideHolds(pillion: Pillion, scope: Scope): Promise<Place[]> {
  if (!isFamily(scope)) return [scope];
  if (scope === 'held') return [];
  const queues = (await queueNames(pillion)).map((name) => `queue:${name}` as const);
  return scope === 'queues' ? queues : [...(scope === 'all' ? ['dead' as const] : []), 'retry', 'scheduled', ...queues];
}

export function comparePlaces(one: Place, other: Place): number {
  return stageOf(one) - stageOf(other) || Number(one > other) - Number(one < other);
}

function stageOf(place: Place): number {
  return TRAVEL_ORDER.findIndex((stage) => place.startsWith(stage));
}

/** A key of the wrong type counts as empty, so that it does not take every overview down with it. */
export async function sizesOf({ redis }: Pillion, stores: readonly Store[]): Promise<number[]> {
  const commands = stores.map(({ key, shape }) => [shape === 'set' ? 'zcard' : 'llen', key]);
  return redis.run(async (client) =>
    (await client.pipeline(commands).exec())!.map(([error, size]) => {
      if (error && !error.message.startsWith('WRONGTYPE')) throw error;
      return error ? 0 : (size as number);
    }),
  );
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
