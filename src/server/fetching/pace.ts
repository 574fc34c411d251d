const MAX_AHEAD = 2000;
const BASE_HORIZON_MS = 4;
const MAX_HORIZON_MS = 40;

/** Judges, from recent jobs, how many a capsule will start in the next few milliseconds. */
export class Pace {
  private finished = 0;
  private totalMs = 0;
  private meanMs = 0;
  /** Finished jobs, each weighing less as it gets older. */
  private recent = 0;
  private judgedAt = 0;

  constructor(private readonly concurrency: number) {}

  /** Records how long a job held its slot. */
  record(slotMs: number): void {
    this.finished++;
    this.totalMs += slotMs;
  }

  /** The jobs have turned out slower than those before. */
  forget(): void {
    this.finished = this.totalMs = this.recent = 0;
  }

  /** How many jobs to claim beyond the free slots: enough to cover two round trips, and none when jobs are slow. */
  ahead(now: number, roundTripMs: number): number {
    const horizonMs = Math.min(BASE_HORIZON_MS + 3 * roundTripMs, MAX_HORIZON_MS);
    const memoryMs = 2 * horizonMs;
    if (this.finished > 0) this.meanMs = (this.meanMs + this.totalMs / this.finished) / 2;
    this.recent = this.recent * Math.exp((this.judgedAt - now) / memoryMs) + this.finished;
    this.finished = this.totalMs = 0;
    this.judgedAt = now;
    // Durations alone overrate slots that are stuck on a slow job; the count alone, slow jobs that end together.
    const jobsPerMs = Math.min(this.concurrency / this.meanMs, this.recent / memoryMs);
    return Math.min(Math.floor(jobsPerMs * horizonMs), MAX_AHEAD);
  }
}
