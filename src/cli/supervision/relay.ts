import type { Readable } from 'node:stream';
import { destination } from 'pino';

const MAX_HELD_CHARACTERS = 16 * 1024 * 1024;

let stdout: ReturnType<typeof destination> | undefined;

/** Copies a child's output to ours in whole lines. Processes that share a pipe would cut into each other's. */
export function relayLines(output: Readable): void {
  let held = '';
  output.setEncoding('utf8').on('data', (text: string) => {
    const end = held.length > MAX_HELD_CHARACTERS ? text.length : text.lastIndexOf('\n') + 1;
    if (end > 0) write(held + text.slice(0, end));
    held = end > 0 ? text.slice(end) : held + text;
  });
  output.once('close', () => held && write(`${held}\n`));
}

function write(text: string): void {
  (stdout ??= destination({ dest: 1, sync: true })).write(text);
}
