import { AssertionError } from 'node:assert';
import { inspect, types } from 'node:util';
import { deserializeArguments } from '../active-job/arguments';
import * as is from '../settings/rules';
import { type ContextValues, fieldFor, isOrganizationId, ORGANIZATION_ID } from '../worker/context-fields';
import { decodeJob, definitionOf, jobsOf, type StoredJob, type WorkerReference } from './recorded-job';

/** What a job must have. Whatever is left out may be anything. */
export interface ExpectedJob<Args = readonly unknown[]> {
  args?: Args;
  queue?: string;
  /** The delay that it was enqueued with, in seconds. 0 for a job that is not scheduled. */
  in?: number;
  at?: Date;
  /** Values of its context, under the names that `withContext` takes. */
  context?: ContextValues;
  /** Exactly how many such jobs there are. Default: one or more. */
  times?: number;
}

export type Equals = (actual: unknown, expected: unknown) => boolean;

/** What jest and vitest want from a matcher. The message describes the failure of whichever was asserted. */
export interface Finding {
  pass: boolean;
  message: () => string;
}

const RULES: is.Rules<ExpectedJob> = {
  args: is.rule('a list of arguments', (value) => typeof value === 'object' && value !== null),
  queue: is.text,
  in: is.rule('a number of seconds', Number.isFinite),
  at: is.rule('a Date', types.isDate),
  context: is.anyObject,
  times: is.integer(0),
};

const TOLERANCE_MS = 1000;
const MAX_LISTED = 20;

export function findEnqueued(
  waiting: Iterable<StoredJob>,
  worker: WorkerReference,
  expected: ExpectedJob,
  equals: Equals,
): Finding {
  const { name } = definitionOf(worker);
  is.check(`The expected job of ${name}, as in { args: [1] }`, expected, RULES);
  const { times, ...traits } = expected;
  const isOwn = jobsOf(worker);
  const all = [...waiting];
  const own = all.filter(isOwn);
  return finding({
    wanted: Object.keys(traits).length > 0 ? `${name} with ${oneLine(traits)}` : name,
    verb: 'enqueued',
    times,
    found: own.filter((job) => matches(job, traits, equals)).length,
    describeAll: () => [...own, ...all.filter((job) => !isOwn(job))].map(describeJob),
  });
}

interface Search {
  wanted: string;
  verb: string;
  times: number | undefined;
  found: number;
  describeAll: () => string[];
}

export function finding({ wanted, verb, times, found, describeAll }: Search): Finding {
  const pass = times === undefined ? found > 0 : found === times;
  const message = () => {
    const all = describeAll();
    const lines = all.length > MAX_LISTED ? [...all.slice(0, MAX_LISTED), `and ${all.length - MAX_LISTED} more`] : all;
    const howOften = times === undefined ? '' : ` ${times} ${times === 1 ? 'time' : 'times'}`;
    const listing = all.length > 0 ? `These were ${verb}:\n  ${lines.join('\n  ')}` : `Nothing was ${verb}.`;
    return `Expected ${wanted} ${pass ? 'not ' : ''}to be ${verb}${howOften}, and found ${found}. ${listing}`;
  };
  return { pass, message };
}

export function assertFinding({ pass, message }: Finding, expected: boolean): void {
  if (pass !== expected) fail(message());
}

export function fail(message: string, cause?: unknown): never {
  throw Object.assign(new AssertionError({ message, stackStartFn: fail }), cause === undefined ? {} : { cause });
}

export function describeJob(stored: StoredJob): string {
  const { class: name, args, queue, at } = decodeJob(stored);
  const due = at ? `, in ${Math.round(delayMs(stored) / 1000)} s (${at.toISOString()})` : '';
  return `${name} ${oneLine(args)} on ${queue}${due}`;
}

export function oneLine(value: unknown): string {
  return inspect(value, { depth: 6, breakLength: Infinity, compact: true, maxStringLength: 200 });
}

function matches(stored: StoredJob, expected: ExpectedJob, equals: Equals): boolean {
  const { args, queue, payload } = decodeJob(stored);
  const isActiveJob = stored.worker.options.activeJob && Array.isArray(expected.args);
  const expectedArgs = isActiveJob ? deserializeArguments(expected.args!) : expected.args;
  const isNear = (actualMs: number, expectedMs: number) => Math.abs(actualMs - expectedMs) < TOLERANCE_MS;
  // The ids 7 and '7' are one organization.
  const hasContext = (field: string, value: unknown) =>
    field === ORGANIZATION_ID && isOrganizationId(value) && isOrganizationId(payload[field])
      ? String(payload[field]) === String(value)
      : equals(payload[field], value);
  return (
    (expectedArgs === undefined || equals(args, expectedArgs)) &&
    (expected.queue === undefined || queue === expected.queue) &&
    (expected.in === undefined || isNear(delayMs(stored), expected.in * 1000)) &&
    (expected.at === undefined || (stored.at !== undefined && isNear(stored.at, expected.at.getTime()))) &&
    Object.entries(expected.context ?? {}).every(([name, value]) => hasContext(fieldFor(name), value ?? undefined))
  );
}

function delayMs({ at, storedAt }: StoredJob): number {
  return at === undefined ? 0 : at - storedAt;
}
