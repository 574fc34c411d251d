import { setImmediate } from 'node:timers/promises';

/** Resolves in the event loop's next turn. It is taken now, before a test's fake timers can replace it. */
export const nextTurn: () => Promise<void> = setImmediate;

export function isPromiseLike(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}

const MAX_TIMER_MS = 2 ** 31 - 1;

/** Waits for `work`, but no longer than `ms`. Tells whether it finished. */
export async function finishesWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  const expiry = Promise.withResolvers<boolean>();
  const timer = setTimeout(expiry.resolve, Math.min(ms, MAX_TIMER_MS), false);
  try {
    return await Promise.race([work.then(() => true), expiry.promise]);
  } finally {
    clearTimeout(timer);
  }
}

export function ignore(): void {}
