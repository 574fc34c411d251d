import type { Pillion } from '../pillion';
import { replies } from '../redis/connection';
import { metricKeys, waitsKey } from '../server/presence/statistics';
import * as is from '../settings/rules';
import { MAX_MINUTES } from './bounds';
import { numberFrom } from './foreign';

const MINUTE_MS = 60_000;

/** Counts of one class. `processed` includes the failed, `ms` is the time of the others. Only Pillion counts waits. */
export type Counts = Record<'processed' | 'failed' | 'ms' | 'waited' | 'waitMs' | 'late', number>;

const COUNTS = new Map<string, keyof Counts>([
  ['p', 'processed'],
  ['f', 'failed'],
  ['ms', 'ms'],
  ['waited', 'waited'],
  ['wait_ms', 'waitMs'],
  ['late', 'late'],
]);

export function noCounts(): Counts {
  return { processed: 0, failed: 0, ms: 0, waited: 0, waitMs: 0, late: 0 };
}

/** What each class did in each of the last minutes, oldest first. The last minute is still under way. */
export async function readActivity({ redis }: Pillion, minutes: number) {
  is.check('The period', { minutes }, { minutes: is.integer(1, MAX_MINUTES) });
  const latest = Math.floor(Date.now() / MINUTE_MS);
  const starts = Array.from({ length: minutes }, (_, index) => new Date((latest - minutes + 1 + index) * MINUTE_MS));
  const commands = starts.flatMap((start) => {
    const { minuteKey, legacyMinuteKey } = metricKeys(start);
    return [minuteKey, legacyMinuteKey, waitsKey(start)].map((key) => ['hgetall', key]);
  });
  const hashes = await redis.run((client) => replies<Record<string, string>>(client.pipeline(commands)));
  return starts.map((start, index) => ({
    at: start.getTime(),
    classes: countsIn(hashes.slice(index * 3, index * 3 + 3)),
  }));
}

/** Pillion writes the keys of both Sidekiq 7 and 8, and Ruby only its own, so the larger count is the whole one. */
function countsIn(hashes: Record<string, string>[]): Map<string, Counts> {
  const classes = new Map<string, Counts>();
  for (const [field, value] of hashes.flatMap((hash) => Object.entries(hash))) {
    const bar = field.lastIndexOf('|');
    const [name, count] = [field.slice(0, bar), COUNTS.get(field.slice(bar + 1))];
    if (!count) continue;
    const counts = classes.get(name) ?? noCounts();
    counts[count] = Math.max(counts[count], numberFrom(value));
    classes.set(name, counts);
  }
  return classes;
}
