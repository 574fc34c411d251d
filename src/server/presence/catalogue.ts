import { hash } from 'node:crypto';
import type { Json } from '../../protocol/json';
import type { Server } from '../server';

/** A worker as a process that has not loaded the application sees it. */
export interface PublishedWorker {
  name: string;
  queue: string;
  /** As declared in `@worker`. A function stands as the text `(function)`. */
  options: Record<string, Json | undefined>;
}

/** Fields for the process's hash. The digest lets a reader fetch one list for all processes of a deploy. */
export function describeWorkers(server: Server): { workers: string; workers_digest: string } {
  const declared = [...server.workers.values()].map((worker) => ({
    name: worker.name,
    queue: server.pillion.router.routeOf(worker).queue,
    options: worker.options,
  }));
  const workers = JSON.stringify(declared, (_, value: unknown) => (typeof value === 'function' ? '(function)' : value));
  return { workers, workers_digest: hash('sha1', workers) };
}
