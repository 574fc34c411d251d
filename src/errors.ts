import { inspect } from 'node:util';

/** An expected failure whose message says what to do. The CLI prints it without a stack. */
export class PillionError extends Error {
  override name = 'PillionError';
}

/** An enqueue that Redis did not confirm. */
export class EnqueueError extends PillionError {
  override name = 'EnqueueError';

  constructor(
    message: string,
    /** `not_enqueued`: the jobs will never run. `unknown`: they were sent, and Redis may have them. */
    readonly outcome: 'not_enqueued' | 'unknown',
    /** The jobs that the outcome is about. */
    readonly jids: readonly string[],
    /** After `performBulk`: for each job in order, its jid if Redis is known to have it, else null. */
    readonly enqueued: readonly (string | null)[] = [],
  ) {
    super(message);
  }
}

export interface ErrorDescription {
  name: string;
  message: string;
  backtrace: string[];
}

const MAX_MESSAGE_LENGTH = 10_000;

/** Describes anything that can be thrown, in well-formed text: Ruby cannot parse half an emoji. */
export function describeError(thrown: unknown): ErrorDescription {
  try {
    if (!Error.isError(thrown) && !(thrown instanceof Error)) {
      return { name: 'NonError', message: tidy(thrown), backtrace: [] };
    }
    const frames = String(thrown.stack).split('\n');
    return {
      name: tidy(thrown.name === 'Error' ? thrown.constructor.name || 'Error' : thrown.name),
      message: tidy(thrown.message),
      backtrace: frames.filter((line) => line.startsWith('    at ')).map((line) => tidy(line.trimStart())),
    };
  } catch {
    return { name: 'UnreadableError', message: 'Reading the thrown value threw another error', backtrace: [] };
  }
}

function tidy(value: unknown): string {
  return (typeof value === 'string' ? value : inspect(value)).slice(0, MAX_MESSAGE_LENGTH).toWellFormed();
}

/** A value as an error message shows it: short, and on one line. */
export function show(value: unknown): string {
  return inspect(value, { depth: 1, breakLength: Infinity, maxStringLength: 80, maxArrayLength: 8 });
}
