import * as lossless from 'lossless-json';

export type Json = string | number | bigint | boolean | null | Json[] | { [key: string]: Json | undefined };
export type JsonObject = Record<string, Json | undefined>;

/** Ruby's JSON parser refuses anything deeper, and its poller has by then already removed the job. */
export const MAX_NESTING = 100;

// Sixteen digits that end a value. The first are spelled out, which lets V8 skip ahead and triples the speed.
const MAY_HOLD_BIGINT = /\d\d\d\d\d\d\d\d\d{8}(?:[\]},\s]|$)/;

const EXACT_INTEGERS: lossless.ParseOptions = {
  parseNumber: (digits) => (lossless.isInteger(digits) && !Number.isSafeInteger(+digits) ? BigInt(digits) : +digits),
  onDuplicateKey: ({ newValue }) => newValue,
};

/** JSON.parse, except that integers beyond 2^53 become `bigint`. */
export function parseJson(text: string): Json {
  return (MAY_HOLD_BIGINT.test(text) ? lossless.parse(text, null, EXACT_INTEGERS) : JSON.parse(text)) as Json;
}

/** JSON.stringify, except that a `bigint` is written as an integer. */
export function stringifyJson(value: unknown): string {
  return lossless.stringify(value) ?? 'null';
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Not compared with Object.prototype alone: a test runner's sandbox has one of its own.
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}
