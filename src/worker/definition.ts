import * as is from '../settings/rules';
import { REMOTE_WORKER_RULES, type RemoteWorkerOptions, WORKER_RULES, type WorkerOptions } from './options';

export interface Performer {
  perform(...args: never[]): unknown;
}

export type WorkerClass<Instance extends Performer = Performer> = new (...dependencies: never[]) => Instance;

/** All that is known of one job class, whether it runs here or elsewhere. */
export interface WorkerDefinition {
  readonly name: string;
  readonly queue: string;
  readonly runtime: 'ruby' | 'pillion';
  readonly options: Readonly<Partial<WorkerOptions>>;
  /** Absent when the worker runs elsewhere. */
  readonly workerClass?: WorkerClass;
}

// Not `default`: Rails serves that, and Ruby fails a class that it does not know.
const LOCAL_QUEUE = 'pillion';
const REMOTE_QUEUE = 'default';

export function defineLocalWorker(workerClass: WorkerClass, options: WorkerOptions): WorkerDefinition {
  is.check(`@worker on ${workerClass.name || 'an anonymous class'}`, options, WORKER_RULES);
  return { name: options.name, queue: options.queue ?? LOCAL_QUEUE, runtime: 'pillion', options, workerClass };
}

export function defineRemoteWorker(name: string, options: RemoteWorkerOptions = {}): WorkerDefinition {
  is.check('remoteWorker', { name }, { name: WORKER_RULES.name });
  is.check(`remoteWorker('${name}')`, options, REMOTE_WORKER_RULES);
  return { name, queue: options.queue ?? REMOTE_QUEUE, runtime: options.runtime ?? 'ruby', options };
}

/** Stands in for every class that a server does not know, so that foreign names cannot grow its tables. */
export const UNKNOWN_WORKER: WorkerDefinition = { name: 'unknown', queue: REMOTE_QUEUE, runtime: 'ruby', options: {} };
