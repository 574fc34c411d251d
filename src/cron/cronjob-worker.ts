import { ApplicationWorker } from '../worker/application-worker';
import type { WorkerDefaults } from '../worker/options';

/** The base class of workers that run on a schedule. A failed job is not retried, since the next tick brings another. */
export abstract class CronjobWorker extends ApplicationWorker {
  /** @internal */
  static readonly isCron = true;
  static override readonly workerDefaults: WorkerDefaults = { queue: 'cronjob', retry: false };
}
