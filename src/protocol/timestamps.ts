// As seconds this is the year 5138, and as milliseconds 1973, so no real time is in doubt.
const SMALLEST_MILLISECONDS = 1e11;

/** Reads a payload's time as epoch milliseconds. Sidekiq 6 and 7 write seconds, and Sidekiq 8 milliseconds. */
export function readTimestamp(value: unknown): number | undefined {
  if (typeof value !== 'number' || !(value >= 0 && value < 8.64e15)) return undefined;
  return value < SMALLEST_MILLISECONDS ? value * 1000 : value;
}

/** Epoch milliseconds as float seconds, which every Sidekiq reads. Never whole: Sidekiq 8 takes an integer for ms. */
export function writeTimestamp(epochMs: number): number {
  const ms = Math.round(epochMs);
  return (ms % 1000 === 0 ? ms + 0.1 : ms) / 1000;
}
