import timers from 'node:timers';

// Taken now: a timer that a test had faked would stay in `ticker`, and never tick again.
const { setInterval, clearInterval } = timers;

const TICK_MS = 250;

// One timer serves all, because starting and stopping one is a large part of a single enqueue.
const waiting: Patience[] = [];
let ticker: NodeJS.Timeout | undefined;

/**
 * A timeout that does not count time for which the event loop was blocked. After a long computation a plain timer
 * fires before the socket is read, and blames Redis for a reply that arrived long ago. It keeps the process alive.
 */
export class Patience {
  private remainingMs: number;
  private lastTick = performance.now();
  private index = waiting.push(this) - 1;

  constructor(
    private readonly limitMs: number,
    private readonly onExhausted: () => void,
  ) {
    this.remainingMs = limitMs;
    (ticker ??= setInterval(tickAll, TICK_MS)).ref();
  }

  cancel(): void {
    if (waiting[this.index] !== this) return;
    const last = waiting.pop()!;
    if (last !== this) waiting[(last.index = this.index)] = last;
    if (waiting.length === 0) ticker?.unref();
  }

  renew(): void {
    this.remainingMs = this.limitMs;
    this.lastTick = performance.now();
  }

  tick(): void {
    const now = performance.now();
    this.remainingMs -= Math.min(now - this.lastTick, 2 * TICK_MS);
    this.lastTick = now;
    if (this.remainingMs > 0 || waiting[this.index] !== this) return;
    this.cancel();
    this.onExhausted();
  }
}

function tickAll(): void {
  // A copy, since one that runs out may cancel others.
  for (const patience of waiting.slice()) patience.tick();
  if (waiting.length > 0) return;
  clearInterval(ticker);
  ticker = undefined;
}
