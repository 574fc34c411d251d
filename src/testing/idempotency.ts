import { inspect } from 'node:util';
import { describeError, PillionError } from '../errors';
import type { ApplicationEvent } from '../events/event';
import type { Fate } from '../server/fate';
import * as is from '../settings/rules';
import type { WorkerDefinition } from '../worker/definition';
import { argumentsFor } from './events';
import { describeJob, fail } from './expectations';
import type { StoredJob } from './recorded-job';
import type { Simulation } from './simulation';

/** What `assertIdempotent` runs a worker with, and what it compares. */
export interface IdempotencyCheck<Args = readonly unknown[]> {
  /** Default: none. */
  args?: Args;
  /** For a subscriber, in place of `args`. */
  event?: ApplicationEvent;
  /** Reads what the job changes: rows, files, the calls that a stub received. It is called after each run. */
  state: () => unknown;
}

const RULES: is.Rules<IdempotencyCheck> = {
  args: is.rule('a list of arguments', Array.isArray),
  event: is.anyObject,
  state: is.required(is.rule('a function that reads what the job changes', is.callback.accepts)),
};

/** Delivers one job twice, as happens after a crash, and fails if the second run left a trace. */
export async function checkIdempotency(
  simulation: Simulation,
  worker: WorkerDefinition,
  check: IdempotencyCheck,
): Promise<void> {
  const { name } = worker;
  is.check(`assertIdempotent(${name})`, check, RULES);
  if (check.args && check.event) throw new PillionError(`assertIdempotent(${name}): give args or event, not both.`);
  if (!worker.options.idempotent) fail(`${name} is not declared idempotent. Set idempotent: true in @worker.`);

  const job = await simulation.build(worker, check.event ? argumentsFor(check.event) : (check.args ?? []));
  requireRun(name, await simulation.run(job));
  const afterFirst = await snapshot(name, check);

  const enqueued: StoredJob[] = [];
  const record = (each: StoredJob) => enqueued.push(each);
  simulation.listeners.add(record);
  try {
    await simulation.run(job);
  } catch (error) {
    fail(`${name} is not idempotent: its second run failed with "${describeError(error).message}".`, error);
  } finally {
    simulation.listeners.delete(record);
  }

  const afterSecond = await snapshot(name, check);
  if (afterSecond !== afterFirst) {
    fail(
      `${name} is not idempotent: its second run changed the state.\n` +
        `After the first run: ${afterFirst}\nAfter the second run: ${afterSecond}`,
    );
  }
  const harmful = enqueued.filter((each) => !each.worker.options.idempotent);
  if (harmful.length > 0) {
    fail(
      `${name} is not idempotent: its second run enqueued jobs whose workers are not declared idempotent.\n  ` +
        harmful.map(describeJob).join('\n  '),
    );
  }
}

/** A job that never ran changes nothing, and would pass. */
function requireRun(name: string, fate: Fate): void {
  if (fate.kind === 'done') return;
  throw new PillionError(
    `assertIdempotent(${name}): the job was ${('status' in fate && fate.status) || fate.kind}, so there is no run to ` +
      "check. See to its organization's state and to your server middleware.",
  );
}

/** As text, because `state` may give the very object that the next run changes. */
async function snapshot(name: string, { state }: IdempotencyCheck): Promise<string> {
  const value = await state();
  if (value === undefined) {
    throw new PillionError(`assertIdempotent(${name}): state gave undefined. Return what the job changes, or null.`);
  }
  return inspect(value, { depth: Infinity, maxArrayLength: Infinity, maxStringLength: Infinity, sorted: true });
}
