import { performance } from 'node:perf_hooks';
import timers from 'node:timers';

// Taken now, before a test can fake it.
const { setImmediate } = timers;

const MAX_SPIN_MS = 0.15;
const MAX_SKIPS = 256;

/**
 * Keeps the event loop turning for a moment while a reply is due, because falling asleep and being woken takes longer
 * than a nearby Redis does. Each time that the reply is not that quick, it sits out twice as many of the next ones.
 */
export class Spinner {
  private deadline: number | undefined;
  private isTurning = false;
  private skipsLeft = 0;
  private nextSkips = 1;

  /** A reply is due. */
  start(): void {
    if (this.deadline !== undefined || this.skipsLeft-- > 0) return;
    this.deadline = performance.now() + MAX_SPIN_MS;
    if (!this.isTurning) this.turn();
  }

  /** It has come. */
  stop(): void {
    if (this.deadline !== undefined) this.nextSkips = 1;
    this.deadline = undefined;
  }

  private readonly turn = (): void => {
    if (this.deadline !== undefined && performance.now() > this.deadline) this.giveUp();
    this.isTurning = this.deadline !== undefined;
    if (this.isTurning) setImmediate(this.turn);
  };

  private giveUp(): void {
    this.deadline = undefined;
    this.skipsLeft = this.nextSkips;
    this.nextSkips = Math.min(2 * this.nextSkips, MAX_SKIPS);
  }
}
