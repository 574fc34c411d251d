import timers from 'node:timers';
import { Bag } from './bag';

// Taken now: a timer that a test had faked would stay in `ticker`, and never tick again.
const { setInterval, clearInterval } = timers;

const TICK_MS = 250;

// One timer serves all, because starting and stopping one is a large part of a single enqueue.
const waiting = new Bag<Patience>();
let ticker: NodeJS.Timeout | undefined;

/**
 * A timeout that does not count time for which the event loop was blocked. After a long computation a plain timer
 * fires before the socket is read, and blames Redis for a reply that arrived long ago. It keeps the process alive.
 */
export class Patience {
  bagIndex = -1;
  private remainingMs: number;
  private lastTick = performance.now();

  constructor(
    private readonly limitMs: number,
    private readonly onExhausted: () => void,
  ) {
    this.remainingMs = limitMs;
    waiting.add(this);
    (ticker ??= setInterval(tickAll, TICK_MS)).ref();
  }

  cancel(): void {
    waiting.delete(this);
    if (waiting.size === 0) ticker?.unref();
  }

  renew(): void {
    this.remainingMs = this.limitMs;
    this.lastTick = performance.now();
  }

  tick(): void {
    const now = performance.now();
    this.remainingMs -= Math.min(now - this.lastTick, 2 * TICK_MS);
    this.lastTick = now;
    if (this.remainingMs > 0 || !waiting.has(this)) return;
    this.cancel();
    this.onExhausted();
  }
}

function tickAll(): void {
  for (const patience of waiting.toArray()) patience.tick();
  if (waiting.size > 0) return;
  clearInterval(ticker);
  ticker = undefined;
}
