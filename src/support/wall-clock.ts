const REFRESH_MS = 100;

let offset = 0;
let measuredAt = -Infinity;

/** A reading of `performance.now()` as epoch milliseconds. Clocks are slow to read, so they are compared only now and then. */
export function epochMsAt(reading: number): number {
  if (reading - measuredAt > REFRESH_MS) {
    measuredAt = performance.now();
    offset = Date.now() - measuredAt;
  }
  return reading + offset;
}
