import { pino } from 'pino';
import { ApplicationWorker, type Options, Pillion, worker, type WorkerOptions } from 'pillion';
import { onCleanup } from './cleanup';
import type { LogLine } from './processes';

/** An instance that is closed after the test, and whose log lines are kept in `logs`. */
export function createInstance(options: Options) {
  const logs: LogLine[] = [];
  const logger = pino(
    { level: 'debug', messageKey: 'message', formatters: { level: (label) => ({ severity: label.toUpperCase() }) } },
    { write: (line) => logs.push(JSON.parse(line)) },
  );
  const pillion = new Pillion({ logger, timeout: 1, ...options });
  onCleanup(() => pillion.close());
  return Object.assign(pillion, { logs });
}

/** A worker class whose `perform` is the given function. Pass it in `workers`, since names repeat among tests. */
export function defineWorker(
  perform: (this: ApplicationWorker, ...args: any[]) => unknown,
  options: Partial<WorkerOptions> = {},
) {
  class SpecWorker extends ApplicationWorker {
    perform(...args: any[]) {
      return perform.apply(this, args);
    }
  }
  return worker({ name: 'SpecWorker', featureCategory: 'specs', urgency: 'low', idempotent: true, ...options })(
    SpecWorker,
  );
}

/** A promise for jobs to wait on. It opens after the test at the latest. */
export function createGate() {
  const { promise: opened, resolve: open } = Promise.withResolvers<void>();
  onCleanup(() => open());
  return { open, opened };
}
