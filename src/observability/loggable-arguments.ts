import { type Json, stringifyJson } from '../protocol/json';
import type { WorkerDefinition } from '../worker/definition';

const MAX_CHARACTERS = 10_240;

/** A job's arguments as logs may show them: as text, and only those that the worker lists. */
export function loggableArguments(worker: WorkerDefinition, args: readonly Json[]): string[] {
  const allowed = worker.options.loggableArguments;
  const shown: string[] = [];
  let room = MAX_CHARACTERS;
  for (const arg of args) {
    const text = allowed?.includes(shown.length) ? asText(arg) : '[FILTERED]';
    room -= text.length + 1;
    if (room < 0) return [...shown, '...'];
    shown.push(text);
  }
  return shown;
}

function asText(arg: Json): string {
  try {
    return typeof arg === 'string' ? arg : stringifyJson(arg);
  } catch {
    return '[UNPRINTABLE]';
  }
}
