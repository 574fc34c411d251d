import type { ChainableCommander } from 'ioredis';
import { keys } from '../../protocol/keys';

const HOUR = 3600;
const DAILY_TTL = 5 * 365 * 24 * HOUR;
/** The upper bounds, in milliseconds, of all but the last of the buckets in Sidekiq's histograms. */
// prettier-ignore
const BUCKET_LIMITS = [
  20, 30, 45, 65, 100, 150, 225, 335, 500, 750, 1100, 1700, 2500, 3800, 5750, 8500, 13_000, 20_000, 30_000, 45_000,
  65_000, 100_000, 150_000, 225_000, 335_000,
];

interface Tally {
  processed: number;
  failed: number;
  successMs: number;
  buckets: number[];
}

/** Counts executions, and writes them as Sidekiq's statistics and per-class metrics. */
export class Statistics {
  private tallies = new Map<string, Tally>();

  get isEmpty(): boolean {
    return this.tallies.size === 0;
  }

  record(className: string, durationMs: number, failed: boolean): void {
    let tally = this.tallies.get(className);
    if (!tally) {
      tally = { processed: 0, failed: 0, successMs: 0, buckets: Array<number>(BUCKET_LIMITS.length + 1).fill(0) };
      this.tallies.set(className, tally);
    }
    tally.processed++;
    if (failed) {
      tally.failed++;
      return;
    }
    let bucket = 0;
    while (durationMs >= (BUCKET_LIMITS[bucket] ?? Infinity)) bucket++;
    tally.buckets[bucket]!++;
    tally.successMs += durationMs;
  }

  /** Adds the commands that store what has been counted, and starts again from zero. */
  flushInto(batch: ChainableCommander, now: Date): void {
    if (this.isEmpty) return;
    const tallies = this.tallies;
    this.tallies = new Map();
    for (const stat of ['processed', 'failed'] as const) {
      const count = [...tallies.values()].reduce((sum, tally) => sum + tally[stat], 0);
      batch
        .incrby(keys.total(stat), count)
        .incrby(keys.daily(stat, now), count)
        .expire(keys.daily(stat, now), DAILY_TTL);
    }

    const { counters, histogramsOf } = metricKeys(now);
    for (const [className, { processed, failed, successMs, buckets }] of tallies) {
      for (const [key] of counters) {
        batch.hincrby(key, `${className}|p`, processed);
        if (failed > 0) batch.hincrby(key, `${className}|f`, failed);
        if (failed < processed) batch.hincrby(key, `${className}|ms`, Math.round(successMs));
      }
      const increments = buckets.flatMap((count, bucket) => (count > 0 ? ['INCRBY', 'u16', `#${bucket}`, count] : []));
      if (increments.length === 0) continue;
      for (const key of histogramsOf(className)) {
        batch.call('BITFIELD', key, 'OVERFLOW', 'SAT', ...increments).expire(key, 8 * HOUR);
      }
    }
    for (const [key, ttl] of counters) batch.expire(key, ttl);
  }
}

/** Sidekiq 8 renamed the keys of its metrics, and no version reads another's, so both sets are written. */
function metricKeys(now: Date) {
  const [year, month, day, hour, minute] = now.toISOString().split(/\D/) as [string, string, string, string, string];
  const minuteKey = `j|${year.slice(2)}${month}${day}|${+hour}:${minute}`;
  const counters: [key: string, ttl: number][] = [
    [minuteKey, 8 * HOUR],
    [minuteKey.slice(0, -1), 72 * HOUR],
    [`j|${year}${month}${day}|${+hour}:${+minute}`, 8 * HOUR],
  ];
  const histogramsOf = (className: string) => [
    `h|${className}-${+day}-${+hour}:${+minute}`,
    `${className}-${day}-${hour}:${+minute}`,
  ];
  return { counters, histogramsOf };
}
