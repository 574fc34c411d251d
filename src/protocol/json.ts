import { randomHex } from './jid';

/** A value in a payload. Integers beyond 2^53 are read as `bigint`. */
export type Json = string | number | bigint | boolean | null | Json[] | { [key: string]: Json | undefined };
export type JsonObject = Record<string, Json | undefined>;

/** Ruby's JSON parser refuses anything deeper, and its poller has by then already removed the job. */
export const MAX_NESTING = 100;

const BIGINT_MARK = randomHex(32);

/** JSON.parse, except that integers beyond 2^53 become `bigint`. */
export function parseJson(text: string): Json {
  // Parsed first in any case, since quoting could turn text that is not JSON into text that is.
  const value = JSON.parse(text) as Json;
  const quoted = mayHaveLostDigits(value, MAX_NESTING) ? quoteBigints(text) : text;
  return quoted === text ? value : unquoteBigints(JSON.parse(quoted) as Json);
}

/** Asks the value and not the text, so that a long string costs nothing. Past `levels` it takes the answer for yes. */
function mayHaveLostDigits(value: Json | undefined, levels: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (mayHaveLostDigits(item, levels - 1)) return true;
  } else {
    for (const name in value) if (mayHaveLostDigits(value[name], levels - 1)) return true;
  }
  return false;
}

// A reviver is given each number's digits too, but takes several times as long, and more memory.
function quoteBigints(json: string): string {
  let quoted = '';
  let copied = 0;
  for (const { 0: number, index } of numbersIn(json)) {
    if (!isBigint(number)) continue;
    quoted += `${json.slice(copied, index)}"${BIGINT_MARK}${number}"`;
    copied = index + number.length;
  }
  return quoted + json.slice(copied);
}

/** In place, and without recursion, since the nesting has not been checked yet. */
function unquoteBigints(value: Json): Json {
  const root = { value };
  const unvisited: object[] = [root];
  for (let holder; (holder = unvisited.pop() as JsonObject | undefined);) {
    for (const key of Array.isArray(holder) ? holder.keys() : Object.keys(holder)) {
      const item = holder[key];
      if (typeof item === 'object' && item !== null) unvisited.push(item);
      if (typeof item === 'string' && item.startsWith(BIGINT_MARK))
        holder[key] = BigInt(item.slice(BIGINT_MARK.length));
    }
  }
  return root.value;
}

/** Whether a number, as it is written, is an integer beyond 2^53. */
export function isBigint(number: string): boolean {
  return !Number.isSafeInteger(+number) && /^-?\d+$/.test(number);
}

/** The numbers in JSON text, as they are written. */
export function numbersIn(json: string): Generator<RegExpExecArray> {
  return outsideStrings(json, /"|-?\d[\d.eE+-]*/g);
}

/** The matches that are not inside a string. `tokens` must be global, and match a quote as well. */
export function* outsideStrings(json: string, tokens: RegExp): Generator<RegExpExecArray> {
  for (let match; (match = tokens.exec(json));) {
    if (match[0] === '"') tokens.lastIndex = endOfString(json, match.index);
    else yield match;
  }
}

/** The position just past the string that opens at `start`. */
export function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote !== -1; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return json.length;
}

/** JSON.stringify, except that a `bigint` is written as an integer. */
export function stringifyJson(value: unknown): string {
  // A replacer is slow to start, and a deduplication key is made of many single values.
  const mayHoldBigint = typeof value === 'object' || typeof value === 'bigint';
  return JSON.stringify(value, mayHoldBigint ? writeBigint : undefined) ?? 'null';
}

function writeBigint(this: Record<string, unknown>, key: string, value: unknown): unknown {
  // Not `value`, which has been through any `toJSON` that the application has given to BigInt.
  const own = this[key];
  return typeof own === 'bigint' ? JSON.rawJSON(String(own)) : value;
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Not compared with Object.prototype alone: a test runner's sandbox has one of its own.
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}
