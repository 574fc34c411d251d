import { PillionError } from '../errors';
import { defineLocalWorker, type WorkerClass } from './definition';
import type { WorkerOptions } from './options';
import { registry } from './registry';

/**
 * Declares a class as a worker. It serves standard and `experimentalDecorators` projects alike; plain JavaScript
 * calls it as `worker({ ... })(TheClass)`.
 */
export function worker(
  options: WorkerOptions,
): <Class extends WorkerClass>(workerClass: Class, context?: unknown) => Class {
  if (typeof options === 'function') throw new PillionError('@worker needs options. Write @worker({ name, ... }).');
  return (workerClass) => {
    if (typeof workerClass !== 'function') throw new PillionError('@worker goes on a class.');
    const definition = defineLocalWorker(workerClass, options);
    if (typeof (workerClass.prototype as { perform?: unknown }).perform !== 'function') {
      throw new PillionError(`@worker on ${workerClass.name}: the class has no perform method. Add perform() { ... }.`);
    }
    registry.add(definition);
    return workerClass;
  };
}
