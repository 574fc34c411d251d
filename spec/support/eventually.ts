import { setTimeout as sleep } from 'node:timers/promises';

/** Calls `check` until it neither throws nor returns `false`, and gives its result. */
export async function eventually<T>(check: () => T | Promise<T>, { timeout = 30_000, interval = 20 } = {}): Promise<T> {
  const deadline = performance.now() + timeout;
  for (;;) {
    try {
      const result = await check();
      if (result !== false) return result;
      throw new Error(`Still false after ${timeout} ms: ${check.toString()}`);
    } catch (error) {
      if (performance.now() >= deadline) throw error;
    }
    await sleep(interval);
  }
}
