import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for the worker process, but not for ever. */
export async function until(condition: () => Promise<boolean>) {
  const signal = AbortSignal.timeout(50_000);
  while (!(await condition())) await sleep(100, undefined, { signal });
}
