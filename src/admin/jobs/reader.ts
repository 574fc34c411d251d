import { hash } from 'node:crypto';
import type { Pillion } from '../../pillion';
import { Script } from '../../redis/script';
import type { Store } from './place';
import readLua from './read.lua';

const read = new Script(readLua);

const NEAR = 2000;
const REACH = 3000;
/** Entries move away from a list's head only when claimed jobs are handed back. */
export const HANDED_BACK_AT_MOST = 10_000;

/** Where an entry stood when it was read. `offset` counts within its score, or in a list from the head. */
interface Standing {
  score: string;
  offset: number;
  position: number;
}

export interface Row extends Standing {
  store: Store;
  stored: Buffer;
}

/** Enough to find an entry again after its neighbours have come and gone. */
export interface Mark extends Omit<Standing, 'position'> {
  bytes: number;
  digest: string;
}

export interface Needle {
  text: string;
  /** Whether `text` is in lower case and stands for any case. */
  folded: boolean;
}

export interface Run {
  rows: Row[];
  examined: number;
  isAtEnd: boolean;
  /** Redis's time. */
  now: number;
  lastPassed: (Mark & Standing) | undefined;
}

interface Request {
  count: number;
  needles?: Needle[];
  from?: number;
  reverse?: boolean;
  score?: string;
  seek?: Mark & { high: number; reach: number; skip: number };
}

type Lead = [score: Buffer, offset: number, position: number];
type Reply = [Buffer, number, number?, number?, [...Lead, Buffer][]?, [...Lead, number, Buffer]?];

export function markOf({ score, offset, stored }: Row): Mark {
  return { score, offset, bytes: stored.length, digest: hash('sha1', stored) };
}

/** Gives a number where a seek missed: the offset to go on from. */
async function ask({ redis }: Pillion, store: Store, request: Request): Promise<Run | number> {
  const json = JSON.stringify({ key: store.key.toWellFormed(), shape: store.shape, needles: [], ...request });
  const reply = await redis.run((client) => read.run<Reply>(client, [json], { buffers: true }));
  const [, number, examined = 0, isAtEnd, rows, passed] = reply;
  if (!rows) return number;
  const standing = ([score, offset, position]: [...Lead, ...unknown[]]) => ({ score: String(score), offset, position });
  return {
    rows: rows.map((row) => ({ ...standing(row), store, stored: row[3] })),
    examined,
    isAtEnd: isAtEnd === 1,
    now: number,
    lastPassed: passed && { ...standing(passed), bytes: passed[3], digest: String(passed[4]) },
  };
}

export async function readRun(pillion: Pillion, store: Store, request: Omit<Request, 'seek'>): Promise<Run> {
  return (await ask(pillion, store, request)) as Run;
}

/** Looks where the entry most likely is, and then everywhere that it can be. */
async function seek(pillion: Pillion, store: Store, mark: Mark, skip: number, request: Request) {
  const within = (high: number, reach: number) =>
    ask(pillion, store, { ...request, seek: { ...mark, high, reach, skip } });
  let found = await within(mark.offset, NEAR);
  if (typeof found !== 'number') return found;
  found = store.shape === 'set' ? Number.MAX_SAFE_INTEGER : mark.offset + HANDED_BACK_AT_MOST;
  while (typeof found === 'number' && found >= 0) found = await within(found, REACH);
  return typeof found === 'number' ? undefined : found;
}

export async function readMarked(pillion: Pillion, store: Store, mark: Mark): Promise<Run | undefined> {
  return seek(pillion, store, mark, 0, { count: 1 });
}

/**
 * Reads on from the mark. If its entry has left by the head, so has all before it. If it was deleted, starting again
 * repeats entries, but misses none.
 */
export async function readAfter(pillion: Pillion, store: Store, mark: Mark | undefined, request: Request) {
  const run = mark && (await seek(pillion, store, mark, 1, request));
  return run ?? readRun(pillion, store, { ...request, score: mark?.score });
}
