import type { ChainableCommander } from 'ioredis';
import { waitTargetSeconds } from '../../observability/urgency';
import { keys } from '../../protocol/keys';
import type { Job } from '../job';
import { METRIC_HOURS } from './retention';

const HOUR = 3600;
const MAX_WAIT_MS = 365 * 24 * HOUR * 1000;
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
  waited: number;
  waitMs: number;
  late: number;
  targetMs: number;
}

/** Counts executions, and writes them as Sidekiq's statistics and per-class metrics. */
export class Statistics {
  private tallies = new Map<string, Tally>();

  get isEmpty(): boolean {
    return this.tallies.size === 0;
  }

  record({ worker, latencySeconds, durationMs }: Job, failed: boolean): void {
    let tally = this.tallies.get(worker.name);
    if (!tally) {
      const buckets = Array<number>(BUCKET_LIMITS.length + 1).fill(0);
      const targetMs = (waitTargetSeconds(worker.options.urgency) ?? Infinity) * 1000;
      tally = { processed: 0, failed: 0, successMs: 0, buckets, waited: 0, waitMs: 0, late: 0, targetMs };
      this.tallies.set(worker.name, tally);
    }
    if (latencySeconds !== undefined) {
      const waitMs = Math.min(latencySeconds * 1000, MAX_WAIT_MS);
      tally.waited++;
      tally.waitMs += waitMs;
      if (waitMs > tally.targetMs) tally.late++;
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
        batch.call('BITFIELD', key, 'OVERFLOW', 'SAT', ...increments).expire(key, METRIC_HOURS * HOUR);
      }
    }
    for (const [key, ttl] of counters) batch.expire(key, ttl);

    const waits = waitsKey(now);
    for (const [className, { waited, waitMs, late }] of tallies) {
      batch.hincrby(waits, `${className}|waited`, waited).hincrby(waits, `${className}|wait_ms`, Math.round(waitMs));
      if (late > 0) batch.hincrby(waits, `${className}|late`, late);
    }
    batch.expire(waits, METRIC_HOURS * HOUR);
  }
}

/** How long the minute's jobs waited, which Sidekiq's metrics do not say. */
export function waitsKey(now: Date): string {
  return `pillion:waits:${now.toISOString().slice(0, 16)}`;
}

/** Sidekiq 8 renamed the keys of its metrics, and no version reads another's, so both sets are written. */
export function metricKeys(now: Date) {
  const [year, month, day, hour, minute] = now.toISOString().split(/\D/) as [string, string, string, string, string];
  const minuteKey = `j|${year.slice(2)}${month}${day}|${+hour}:${minute}`;
  const legacyMinuteKey = `j|${year}${month}${day}|${+hour}:${+minute}`;
  const counters: [key: string, ttl: number][] = [
    [minuteKey, METRIC_HOURS * HOUR],
    [minuteKey.slice(0, -1), 72 * HOUR],
    [legacyMinuteKey, METRIC_HOURS * HOUR],
  ];
  const histogramsOf = (className: string) => [
    `h|${className}-${+day}-${+hour}:${+minute}`,
    `${className}-${day}-${hour}:${+minute}`,
  ];
  return { minuteKey, legacyMinuteKey, counters, histogramsOf };
}
