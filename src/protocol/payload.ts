import { isUtf8 } from 'node:buffer';
import { deflateSync, inflateSync } from 'node:zlib';
import { PillionError } from '../errors';
import { newJid } from './jid';
import { isPlainObject, type Json, outsideStrings, parseJson } from './json';
import { writeTimestamp } from './timestamps';

/** A job as it is stored in Redis. Only `class` and `args` are certain: anyone may have written the rest. */
export interface Payload {
  class: string;
  args: Json[];
  [field: string]: Json | undefined;
}

/** An entry that is not a job, or that Ruby could not read back. The message never quotes the entry. */
export class InvalidPayloadError extends PillionError {
  override name = 'InvalidPayloadError';
}

export function decodePayload(entry: Buffer | string): Payload {
  const text = entry.toString();
  if (text.includes('\uFFFD') && typeof entry !== 'string' && !isUtf8(entry)) {
    throw new InvalidPayloadError('The entry is not valid UTF-8');
  }
  if (isTooIntricate(text)) throw new InvalidPayloadError(TOO_INTRICATE);
  let payload: Json;
  try {
    payload = parseJson(text);
  } catch {
    throw new InvalidPayloadError('The entry is not valid JSON');
  }
  const problem = payloadProblem(payload);
  if (problem) throw new InvalidPayloadError(problem);
  return payload as Payload;
}

const MAX_CONTAINERS = 5_000_000;
export const TOO_INTRICATE = `The entry holds more than ${MAX_CONTAINERS} arrays and objects`;

/** Whether parsing could use up the heap, of this process and then of each one that recovers the entry. */
export function isTooIntricate(json: string): boolean {
  if (json.length <= MAX_CONTAINERS) return false;
  let containers = 0;
  for (const _ of outsideStrings(json, /["[{]/g)) if (++containers > MAX_CONTAINERS) return true;
  return false;
}

/** Why parsed JSON is not a job, if it is not. */
export function payloadProblem(payload: unknown): string | undefined {
  if (!isPlainObject(payload)) return 'The entry is not a JSON object';
  if (typeof payload.class !== 'string') return 'The entry has no "class" string';
  return Array.isArray(payload.args) ? undefined : 'The entry has no "args" array';
}

export const INVALID_ENTRY_CLASS = 'Pillion::InvalidEntry';
// Escapes can make text seven times as long on its way to Redis, and base64 adds only a third.
const MAX_BYTES_AS_TEXT = 1_000_000;

/** A well-formed dead job that carries an invalid entry's bytes, since one raw `null` in `dead` breaks Ruby's API. */
export function wrapInvalidEntry(entry: Buffer, queue: string, error: InvalidPayloadError): string {
  const now = writeTimestamp(Date.now());
  const encoding = entry.length <= MAX_BYTES_AS_TEXT && isUtf8(entry) ? 'utf8' : 'base64';
  return JSON.stringify({
    class: INVALID_ENTRY_CLASS,
    args: [entry.toString(encoding), encoding],
    queue,
    jid: newJid(),
    retry: false,
    retry_count: 0,
    created_at: now,
    enqueued_at: now,
    failed_at: now,
    error_class: error.name,
    error_message: error.message,
  });
}

/** The `error_backtrace` field: the lines as JSON, deflated, in base64. */
export function encodeBacktrace(lines: readonly string[]): string {
  return deflateSync(JSON.stringify(lines)).toString('base64');
}

export function decodeBacktrace(field: string): string[] {
  const json = inflateSync(Buffer.from(field, 'base64'), { maxOutputLength: 16 * 1024 * 1024 }).toString();
  return JSON.parse(json) as string[];
}
