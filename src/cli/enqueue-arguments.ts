import type { Command } from 'commander';
import { PillionError, show } from '../errors';
import { type Json, parseJson } from '../protocol/json';

/** The job's arguments in `pillion enqueue <class> [arguments]`. */
export function readArguments(command: Command): Json[] {
  const [className, ...words] = command.args;
  if (words.length === 0) return [];
  const args = words.length === 1 && jsonIn(words[0]!);
  if (Array.isArray(args)) return args;

  const problem = `The arguments must be one JSON array, not ${words.map((word) => show(word)).join(' ')}.`;
  const meant = arrayMeantBy(words);
  if (!meant) throw new PillionError(`${problem} Quote it for the shell, as in '[42, "main"]'.`);
  const corrected = ['pillion', command.name(), className!, meant, ...flagsGiven(command)];
  throw new PillionError(`${problem} Try: ${corrected.map(quoteForShell).join(' ')}`);
}

function jsonIn(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Nothing where a word is broken JSON, which a guess would turn into a string. */
function arrayMeantBy(words: string[]): string | undefined {
  const joined = words.join(' ');
  if (Array.isArray(jsonIn(joined))) return joined;
  const isJson = (word: string) => jsonIn(word) !== undefined;
  if (words.some((word) => /^\s*[[{]/.test(word) && !isJson(word))) return undefined;
  return `[${words.map((word) => (isJson(word) ? word : JSON.stringify(word))).join(', ')}]`;
}

function flagsGiven(command: Command): string[] {
  return command.options.flatMap((option) => {
    const flag = option.short ?? option.long!;
    const values = [command.getOptionValue(option.attributeName()) ?? []].flat() as (string | number | true | Date)[];
    return values.flatMap((value) =>
      value === true ? [flag] : [flag, value instanceof Date ? value.toISOString() : String(value)],
    );
  });
}

function quoteForShell(word: string): string {
  return /^[\w:./@+-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
