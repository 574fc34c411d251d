import { constants } from 'node:buffer';
import { unwrap } from '../active-job/wrapper';
import type { Enqueuer } from '../client/enqueuer';
import { PillionError, show } from '../errors';
import { decompressArguments } from '../middleware/size-limiter/compression';
import type { Json } from '../protocol/json';
import { decodePayload, type Payload } from '../protocol/payload';
import type { ArgumentsOf } from '../worker/arguments';
import { defineRemoteWorker, type WorkerClass, type WorkerDefinition } from '../worker/definition';
import { registry } from '../worker/registry';

/** A worker class, what `remoteWorker` gave, or a class name. */
export type WorkerReference = WorkerClass | Pick<Enqueuer<never>, 'worker'> | string;

export type ArgumentsFor<Reference> =
  Reference extends WorkerClass<infer Worker>
    ? ArgumentsOf<Worker>
    : Reference extends Enqueuer<infer Args>
      ? Args
      : Json[];

/** A job as a test sees it: decoded from the JSON that Redis would hold. */
export interface RecordedJob<Args = Json[]> {
  class: string;
  args: Args;
  queue: string;
  jid: string;
  /** When it is due, if it is scheduled. */
  at: Date | undefined;
  /** Every field, such as `retry` and `meta.organization_id`. */
  payload: Payload;
}

/** A job as the kit keeps it in place of Redis. */
export interface StoredJob {
  readonly worker: WorkerDefinition;
  readonly queue: string;
  readonly json: string;
  /** In epoch milliseconds. */
  readonly at?: number;
  readonly storedAt: number;
  /** How many runs in a row led to it. */
  readonly generation: number;
}

export function decodeJob<Args = Json[]>({ json, queue, at }: StoredJob): RecordedJob<Args> {
  const payload = decodePayload(json);
  const seen = { ...payload, args: decompressArguments(payload, constants.MAX_LENGTH) };
  unwrap(seen);
  const due = at === undefined ? undefined : new Date(at);
  return { class: seen.class, args: seen.args as Args, queue, jid: payload.jid as string, at: due, payload };
}

export function definitionOf(reference: WorkerReference): WorkerDefinition {
  if (typeof reference === 'string') return registry.find(reference) ?? defineRemoteWorker(reference);
  if (typeof reference === 'function') return registry.of(reference);
  if (reference?.worker) return reference.worker;
  throw new PillionError(`${show(reference)} is not a worker. Give a worker class, a remote worker or a class name.`);
}

export function localDefinitionOf(reference: WorkerReference): WorkerDefinition {
  const worker = definitionOf(reference);
  if (worker.workerClass) return worker;
  throw new PillionError(`${worker.name} has no class in this process. Import it, or assert that it was enqueued.`);
}

/** A test for the jobs of one worker or, with none given, for all. */
export function jobsOf(reference: WorkerReference | undefined): (job: StoredJob) => boolean {
  const name = reference === undefined ? undefined : definitionOf(reference).name;
  return ({ worker }) => name === undefined || worker.name === name;
}
