import { decodeBacktrace } from '../../protocol/payload';
import { readTimestamp } from '../../protocol/timestamps';
import { CORRELATION_ID, META_PREFIX } from '../../worker/context-fields';
import { ownArgumentsJson } from './arguments';
import type { Entry, WaitingEntry } from './entry';
import type { Place } from './place';
import { markOf } from './reader';
import { encodeToken } from './tokens';

const SHORT = 300;
const LONG = 100_000;
const MAX_LINES = 1000;

/** What a job says of itself. Times are epoch milliseconds. Text is cut to length, and is not escaped. */
export interface JobFacts {
  jid: string | undefined;
  /** For Active Job, the wrapped class. */
  class: string | undefined;
  /** As JSON. For Active Job, the wrapped ones. For an entry that is not a job, its start. */
  args: string;
  organizationId: string | undefined;
  createdAt: number | undefined;
  enqueuedAt: number | undefined;
  failedAt: number | undefined;
  retriedAt: number | undefined;
  /** Sidekiq's count, which is 0 after the first failure. */
  retryCount: number | undefined;
  errorClass: string | undefined;
  errorMessage: string | undefined;
  bytes: number;
  /** Why the entry is not a job that could run. */
  problem: string | undefined;
}

/** A job as lists and searches give it. */
export interface JobSummary extends JobFacts {
  /** Names the entry for as long as it stays in its place. It is safe in a URL. */
  handle: string;
  place: Place;
  queue: string;
  /** When it is due, when it died, or when it was held. */
  at: number | undefined;
}

/** One job in full. */
export interface JobDetail extends JobSummary {
  /** `correlation_id` and the `meta.*` fields. */
  context: Record<string, string>;
  backtrace: string[];
  /** The entry as it is stored. */
  payload: string;
}

/** A copy, because a slice would keep a 50 MB entry alive. */
function clip<Text extends string | undefined>(text: Text, length: number): Text {
  if (text === undefined) return text;
  return Buffer.from(text.length > length ? `${text.slice(0, length)}…` : text).toString() as Text;
}

export function factsOf(entry: Entry, maxArgumentBytes: number, length = SHORT): JobFacts {
  const { fields, problem } = entry;
  return {
    jid: clip(entry.text('jid'), SHORT),
    class: clip(entry.className, SHORT),
    args: clip(ownArgumentsJson(entry, maxArgumentBytes) ?? entry.json, length),
    organizationId: clip(entry.organizationId, SHORT),
    createdAt: readTimestamp(fields.created_at),
    enqueuedAt: readTimestamp(fields.enqueued_at),
    failedAt: readTimestamp(fields.failed_at),
    retriedAt: readTimestamp(fields.retried_at),
    retryCount: Number.isInteger(fields.retry_count) ? (fields.retry_count as number) : undefined,
    errorClass: clip(entry.text('error_class'), SHORT),
    errorMessage: clip(entry.text('error_message'), length),
    bytes: entry.bytes.length,
    problem,
  };
}

export function summaryOf(entry: WaitingEntry, maxArgumentBytes: number, length = SHORT): JobSummary {
  const { place } = entry.row.store;
  const handle = encodeToken({ place, mark: markOf(entry.row) });
  return { handle, place, queue: clip(entry.queue, SHORT), at: entry.at, ...factsOf(entry, maxArgumentBytes, length) };
}

export function detailOf(entry: WaitingEntry, maxArgumentBytes: number): JobDetail {
  return {
    ...summaryOf(entry, maxArgumentBytes, LONG),
    context: contextOf(entry),
    backtrace: backtraceOf(entry),
    payload: clip(entry.json, LONG),
  };
}

function contextOf(entry: Entry): Record<string, string> {
  const names = Object.keys(entry.fields).filter((name) => name === CORRELATION_ID || name.startsWith(META_PREFIX));
  const textOf = (name: string) => {
    const value = entry.fields[name];
    if (typeof value === 'object') return value === null ? 'null' : '…';
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return (isRounded && entry.exactText(name)) || String(value);
  };
  return Object.fromEntries(names.slice(0, 100).map((name) => [clip(name, SHORT), clip(textOf(name), SHORT)]));
}

function backtraceOf({ fields: { error_backtrace: field } }: Entry): string[] {
  try {
    const lines = (typeof field === 'string' ? decodeBacktrace(field) : field) as unknown[];
    return lines.slice(0, MAX_LINES).flatMap((line) => (typeof line === 'string' ? clip(line, 1000) : []));
  } catch {
    return [];
  }
}
