import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describeError, PillionError } from '../errors';
import { printable } from '../support/printable';

/** Writes a generated file, with its folders, and says so. */
export function writeFile(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw new PillionError(`Cannot write ${file}: ${describeError(error).message}`);
  }
  console.log(printable(`Wrote ${file}`));
}
