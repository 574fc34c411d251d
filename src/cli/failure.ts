import { inspect } from 'node:util';
import { PillionError } from '../errors';
import { printable } from '../support/printable';

/** An expected failure with an exit code of its own. */
export class ExitError extends PillionError {
  constructor(
    message: string,
    readonly exitCode: number,
  ) {
    super(message);
  }
}

/** One line for a failure that Pillion expects; the whole error for any other, which is a bug to be found. */
export function describeFailure(error: unknown): string {
  return `pillion: ${isExpected(error) ? printable(error.message) : printableLines(inspect(error))}\n`;
}

/** Commander's complaint in the form of our own failures. */
export function describeMisuse(text: string): string {
  return printableLines(text.replace(/^error: /, 'pillion: ').replace(/\n(?=.)/g, ' '));
}

function printableLines(text: string): string {
  return text.replace(/[^\n\t]+/g, printable);
}

/** By name too: a bundled application throws from its own copy of the class. */
function isExpected(error: unknown): error is Error {
  return error instanceof PillionError || (error instanceof Error && error.name === 'PillionError');
}
