import { IterableWorker, worker, type WorkerOptions } from 'pillion';

/** An iterable worker with these methods. By default it counts from 1 to its first argument. */
export function defineIterable(methods: Record<string, any> & ThisType<IterableWorker>, options = {}) {
  class LongWorker extends IterableWorker {
    *iterate(cursor = 0, ...[last]: any[]) {
      for (let item = cursor + 1; item <= last; item++) yield [item, item];
    }

    eachIteration() {}
  }
  Object.assign(LongWorker.prototype, methods);
  const defaults: WorkerOptions = { name: 'LongWorker', featureCategory: 'specs', urgency: 'low', idempotent: true };
  return worker({ ...defaults, ...options })(LongWorker);
}
