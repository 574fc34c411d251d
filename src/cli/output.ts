import { printable } from '../support/printable';
import { formatTable } from './table';

/** Besides 0, and 1 for a failure. */
export const EXIT = { notFound: 2, incomplete: 3, unconfirmed: 4, interrupted: 130 } as const;

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
] as const;

/** For people only, so it stays out of what a script reads. */
export function note(line: string): void {
  console.error(printable(line));
}

/** Prints `value` as JSON, or else what `describe` gives, which must be harmless on a terminal already. */
export function report(flags: { json?: boolean }, value: unknown, describe: () => string): void {
  if (flags.json) printJson(value);
  else console.log(describe());
}

/** The same for sentences, which may hold any text. */
export function reportLines(flags: { json?: boolean }, value: unknown, ...lines: (string | false)[]): void {
  report(flags, value, () => lines.flatMap((line) => (line === false ? [] : printable(line))).join('\n'));
}

/** The escapes of `printable` are JSON's too, so the value stays the same. */
export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, undefined, 2).replace(/[^\n]+/g, printable));
}

export type Columns<Item> = Record<string, (item: Item) => string | number | undefined>;

/** A table with one row for each item, or `whenEmpty`. */
export function tableOf<Item>(items: readonly Item[], columns: Columns<Item>, whenEmpty: string): string {
  if (items.length === 0) return printable(whenEmpty);
  const cellsOf = (item: Item) => Object.values(columns).map((cell) => formatCell(cell(item)));
  return formatTable([Object.keys(columns), ...items.map(cellsOf)]);
}

/** Names with their values, one a line. Those without a value are left out. */
export function listOf(facts: Record<string, string | number | undefined>): string {
  const known = Object.entries(facts).filter(([, value]) => value !== undefined);
  return formatTable(known.map(([name, value]) => [name, formatCell(value)]));
}

function formatCell(value: string | number | undefined): string {
  return typeof value === 'number' ? formatCount(value) : (value ?? '-');
}

export function formatCount(count: number, singular?: string, plural = `${singular}s`): string {
  const digits = String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
  return singular ? `${digits} ${count === 1 ? singular : plural}` : digits;
}

export function formatAge(seconds: number | null | undefined): string {
  if (seconds === null || seconds === undefined) return '-';
  const [unit, size] = UNITS.find(([, size]) => seconds >= 2 * size) ?? ['s', 1];
  return `${Math.floor(seconds / size)} ${unit}`;
}

export function formatSince(epochMs: number | undefined): string {
  return formatAge(epochMs && Math.max(Date.now() - epochMs, 0) / 1000);
}

export function formatTime(time: Date | number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toJSON()?.replace(/\.\d+/, '');
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}
