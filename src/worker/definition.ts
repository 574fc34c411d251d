import { PillionError } from '../errors';
import { checkDeduplication } from '../middleware/duplicate-jobs/options';
import { isPlainObject } from '../protocol/json';
import * as is from '../settings/rules';
import { defined } from '../support/defined';
import { lowerWords } from '../support/inflection';
import {
  REMOTE_WORKER_RULES,
  type RemoteWorkerOptions,
  WORKER_RULES,
  type SharedOptions,
  type WorkerDefaults,
  type WorkerOptions,
} from './options';

export interface Performer {
  perform(...args: never[]): unknown;
}

/** A class with a `perform` method. Its constructor may take what `instantiate` gives it. */
export type WorkerClass<Instance extends Performer = Performer> = new (...dependencies: never[]) => Instance;

/** All that is known of one job class, whether it runs here or elsewhere. */
export interface WorkerDefinition {
  readonly name: string;
  /** Its own queue. Routing rules may send it elsewhere: a job's `queue` tells. */
  readonly queue: string;
  readonly runtime: 'ruby' | 'pillion';
  readonly options: Readonly<Partial<WorkerOptions>>;
  /** Absent when the worker runs elsewhere. */
  readonly workerClass?: WorkerClass;
  /** Whether it extends `CronjobWorker`. */
  readonly isCron?: boolean;
}

/** What a base class may tell about its workers. */
interface BaseClass {
  workerDefaults?: WorkerDefaults;
  isCron?: boolean;
}

// Not `default`: Rails serves that, and Ruby fails a class that it does not know.
const LOCAL_QUEUE = 'pillion';
const REMOTE_QUEUE = 'default';

export function defineLocalWorker(workerClass: WorkerClass & BaseClass, declared: WorkerOptions): WorkerDefinition {
  const place = `@worker on ${workerClass.name || 'an anonymous class'}`;
  const options = isPlainObject(declared) ? { ...inheritedDefaults(workerClass), ...defined(declared) } : declared;
  is.check(place, options, WORKER_RULES);
  checkDeduplication(place, { options, runtime: 'pillion' });
  const { isCron = false } = workerClass;
  if (options.cron && !isCron) throw new PillionError(`${place}: cron is for cron workers. Extend CronjobWorker.`);
  const queue = ownQueue(options.name, options, LOCAL_QUEUE);
  return { name: options.name, queue, runtime: 'pillion', options, workerClass, isCron };
}

function inheritedDefaults(base: BaseClass | null): WorkerDefaults {
  return base ? { ...inheritedDefaults(Object.getPrototypeOf(base)), ...base.workerDefaults } : {};
}

export function defineRemoteWorker(name: string, options: RemoteWorkerOptions = {}): WorkerDefinition {
  is.check('remoteWorker', { name }, { name: WORKER_RULES.name });
  const place = `remoteWorker('${name}')`;
  is.check(place, options, REMOTE_WORKER_RULES);
  const { runtime = 'ruby' } = options;
  checkDeduplication(place, { options, runtime });
  return { name, queue: ownQueue(name, options, REMOTE_QUEUE), runtime, options };
}

/** In a namespace the queue is named as GitLab names it. */
function ownQueue(name: string, { queue, queueNamespace }: SharedOptions, fallback: string): string {
  if (queueNamespace === undefined) return queue ?? fallback;
  return `${queueNamespace}:${queue ?? lowerWords(name.replaceAll(/^Gitlab::|(?<=.)Worker$/g, ''))}`;
}

/** Stands in for every class that a server does not know, so that foreign names cannot grow its tables. */
export const UNKNOWN_WORKER: WorkerDefinition = { name: 'unknown', queue: REMOTE_QUEUE, runtime: 'ruby', options: {} };
