import { Enqueuer } from '../client/enqueuer';
import { defaultInstance } from '../default-instance';
import { defineRemoteWorker } from './definition';
import type { RemoteWorkerOptions } from './options';
import { registry } from './registry';

/** Declares a job class that runs elsewhere, in Ruby unless it says otherwise, and gives its enqueue methods. */
export function remoteWorker<Args extends unknown[] = unknown[]>(
  name: string,
  options?: RemoteWorkerOptions,
): Enqueuer<Args> {
  const definition = defineRemoteWorker(name, options);
  registry.add(definition);
  return new Enqueuer(defaultInstance().client, definition);
}
