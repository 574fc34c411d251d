const TICK_MS = 250;

/**
 * A timeout that does not count time for which the event loop was blocked. After a long computation a plain timer
 * fires before the socket is read, and blames Redis for a reply that arrived long ago.
 */
export class Patience {
  private remainingMs: number;
  private lastTick = performance.now();
  private readonly timer = setInterval(() => this.tick(), TICK_MS);

  constructor(
    private readonly limitMs: number,
    private readonly onExhausted: () => void,
  ) {
    this.remainingMs = limitMs;
  }

  renew(): void {
    this.remainingMs = this.limitMs;
    this.lastTick = performance.now();
  }

  cancel(): void {
    clearInterval(this.timer);
  }

  private tick(): void {
    const now = performance.now();
    this.remainingMs -= Math.min(now - this.lastTick, 2 * TICK_MS);
    this.lastTick = now;
    if (this.remainingMs > 0) return;
    this.cancel();
    this.onExhausted();
  }
}
