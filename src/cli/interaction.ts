import { createInterface } from 'node:readline';
import type { Progress } from '../admin';
import { printable } from '../support/printable';
import { ExitError } from './failure';
import { EXIT, formatCount } from './output';

const FIRST_PROGRESS_MS = 100;

/** Returns if `--yes` was given or the person agrees. The question is only worked out when there is someone to ask. */
export async function confirm({ yes }: { yes?: boolean }, question: () => string | Promise<string>): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) {
    throw new ExitError('Nothing was changed: there is no terminal to confirm on. Add --yes.', EXIT.unconfirmed);
  }
  process.stderr.write(`${printable(await question())} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const { value: answer = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!/^y(?:es)?$/i.test(answer.trim())) throw new ExitError('Nothing was changed.', EXIT.unconfirmed);
}

/** Shows long work on standard error: one line that is rewritten on a terminal, and elsewhere a line every 2 s. */
export async function withProgress<T>(verb: string, work: (show: (progress: Progress) => void) => Promise<T>) {
  const { isTTY } = process.stderr;
  const erase = isTTY ? '\r\u001B[K' : '';
  let dueAt: number | undefined;
  try {
    return await work(({ examined, total }) => {
      // From the first step, since a slow connection is no long work.
      dueAt ??= performance.now() + FIRST_PROGRESS_MS;
      if (performance.now() < dueAt) return;
      dueAt = performance.now() + (isTTY ? 100 : 2000);
      const line = `${verb}: ${formatCount(examined)} of ${formatCount(total)} examined`;
      process.stderr.write(isTTY ? erase + line : `${line}\n`);
    });
  } finally {
    process.stderr.write(erase);
  }
}

/** Lets Ctrl-C end the work between two steps, so that what was done can be reported. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const interrupt = () => {
    process.exitCode = EXIT.interrupted;
    controller.abort();
  };
  process.once('SIGINT', interrupt);
  try {
    return await work(controller.signal);
  } finally {
    process.off('SIGINT', interrupt);
  }
}
