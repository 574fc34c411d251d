import { PillionError } from '../errors';
import { isPlainObject, MAX_NESTING, stringifyJson } from './json';

/** Why a value cannot travel. The path to it is filled in while the walk unwinds, so a good value pays nothing. */
class Refusal {
  readonly trail: { key: string | number; holder: object }[] = [];

  constructor(
    readonly problem: string,
    readonly remedy: string,
  ) {}
}

const REMEDIES: Record<string, string> = {
  Date: 'Pass date.toISOString() or date.getTime()',
  Map: 'Pass Object.fromEntries(map) or [...map]',
  Set: 'Pass [...set]',
  Buffer: "Pass buffer.toString('base64')",
  Promise: 'Await it first',
};

// What the last walk found besides a refusal.
let sawBigint = false;
let maxBytes = 0;
// The longest that a number, or a character with its escape, is in JSON. The first covers a separator too.
const MAX_VALUE_BYTES = 26;
const MAX_CHARACTER_BYTES = 6;

/** A value that would come back from JSON the same. It must be encoded before its owner can change it. */
export class StrictValue {
  /** Its JSON is no longer than this. */
  readonly maxBytes: number;
  private readonly hasBigint: boolean;

  /** The value lies `depth` levels deep in a payload. `path` names it in the error, as in "args". */
  constructor(
    private readonly value: unknown,
    owner: string,
    path: string,
    depth: number,
  ) {
    sawBigint = false;
    maxBytes = 0;
    const problem = whyNotJson(value, path, depth);
    if (problem) throw new PillionError(`Cannot enqueue ${owner}: ${problem}.`);
    this.hasBigint = sawBigint;
    this.maxBytes = sawBigint ? Infinity : maxBytes;
  }

  encode(): string {
    return this.hasBigint ? stringifyJson(this.value) : JSON.stringify(this.value);
  }
}

export function encodeStrictly(value: unknown, owner: string, path: string, depth: number): string {
  return new StrictValue(value, owner, path, depth).encode();
}

/** What `encodeStrictly` would refuse the value for, with the remedy. */
export function whyNotJson(value: unknown, path: string, depth: number): string | undefined {
  const refusal = inspectValue(value, depth);
  return refusal && explain(refusal, path);
}

function inspectValue(value: unknown, depth: number): Refusal | undefined {
  maxBytes += MAX_VALUE_BYTES;
  switch (typeof value) {
    case 'string':
      return inspectString(value);
    case 'number':
      return Number.isSafeInteger(value) ? undefined : inspectNumber(value);
    case 'boolean':
      return undefined;
    case 'bigint':
      sawBigint = true;
      return undefined;
    case 'object':
      return value === null ? undefined : inspectObject(value, depth);
    case 'undefined':
      return new Refusal('is undefined, which JSON turns into null', 'Pass null');
    default:
      return new Refusal(`is a ${typeof value}, which JSON cannot hold`, 'Pass plain data');
  }
}

function inspectString(text: string): Refusal | undefined {
  maxBytes += text.length * MAX_CHARACTER_BYTES + 3;
  if (text.isWellFormed()) return undefined;
  return new Refusal('holds half of a surrogate pair, which Ruby cannot parse', 'Call toWellFormed() on the text');
}

function inspectNumber(number: number): Refusal | undefined {
  if (!Number.isFinite(number)) return new Refusal(`is ${number}, which JSON turns into null`, 'Pass null or a string');
  // From 1e21 on, JSON writes an exponent, and the number comes back as the float that it is.
  if (!Number.isInteger(number) || Math.abs(number) >= 1e21) return undefined;
  return new Refusal('is an integer beyond 2^53, so it may have lost digits', 'Pass a bigint');
}

function inspectObject(holder: object, depth: number): Refusal | undefined {
  if (depth > MAX_NESTING) {
    return new Refusal(`is nested more than ${MAX_NESTING} levels deep, which Ruby cannot parse`, 'Flatten it');
  }
  if (Array.isArray(holder)) {
    for (let key = 0; key < holder.length; key++) {
      const refusal = inspectValue(holder[key], depth + 1);
      if (refusal) return within(holder, key, refusal);
    }
    return undefined;
  }
  if (!isPlainObject(holder)) {
    const kind = holder.constructor?.name || 'a class';
    return new Refusal(
      `is an instance of ${kind}, which JSON would change`,
      REMEDIES[kind] ?? 'Pass its id or plain data',
    );
  }
  for (const key in holder) {
    const item = holder[key];
    // A property that is left out reads back as undefined too.
    const refusal = inspectString(key) ?? (item === undefined ? undefined : inspectValue(item, depth + 1));
    if (refusal) return within(holder, key, refusal);
  }
  return undefined;
}

function within(holder: object, key: string | number, refusal: Refusal): Refusal {
  refusal.trail.unshift({ key, holder });
  return refusal;
}

function explain({ trail, problem, remedy }: Refusal, root: string): string {
  const holders = new Set<object>();
  let path = root;
  for (const { key, holder } of trail) {
    if (holders.has(holder)) return `${path} refers back to a value that contains it. Pass an id in its place`;
    holders.add(holder);
    path += typeof key === 'string' && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  }
  return `${path.length > 120 ? `${path.slice(0, 120)}...` : path} ${problem}. ${remedy}`;
}

/** Checks a job's arguments. Optional ones that were passed as undefined at the end are left out. */
export function checkArguments(args: readonly unknown[], owner: string): StrictValue {
  let length = args.length;
  while (length > 0 && args[length - 1] === undefined) length--;
  return new StrictValue(length === args.length ? args : args.slice(0, length), owner, 'args', 2);
}

export function encodeArguments(args: readonly unknown[], owner: string): string {
  return checkArguments(args, owner).encode();
}
