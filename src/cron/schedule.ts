import { PillionError, show } from '../errors';
import type { Pillion } from '../pillion';
import type { WorkerDefinition } from '../worker/definition';
import { registry } from '../worker/registry';
import { DEFAULT_NAMESPACE, type Entry, isOwn } from './entry';
import { scheduleFiles } from './sources';

/** What this process's workers and schedule files declare. A file's entry replaces a worker's of the same name. */
export async function loadSchedule(pillion: Pillion, workers: ReadonlyMap<string, WorkerDefinition>): Promise<Entry[]> {
  const known = new Map([...registry.remoteWorkers.map((worker) => [worker.name, worker] as const), ...workers]);
  const fromFiles = new Map<string, Entry>();
  for (const file of scheduleFiles(pillion.settings.current)) {
    const { readScheduleFile } = require('./schedule-file') as typeof import('./schedule-file');
    for (const entry of await readScheduleFile(file, known, pillion)) {
      const rival = fromFiles.get(entry.name);
      if (rival && (isOwn(rival) || isOwn(entry))) {
        throw new PillionError(`${entry.place}: ${show(entry.name)} is also at ${rival.place}. Rename one of them.`);
      }
      fromFiles.set(entry.name, entry);
    }
  }
  const fromWorkers = [...workers.values()].filter(({ name, options }) => options.cron && !fromFiles.get(name)?.job);
  return [...new Map([...fromFiles, ...fromWorkers.map((it) => [it.name, entryOf(it, pillion)] as const)]).values()];
}

function entryOf(worker: WorkerDefinition, { router }: Pillion): Entry {
  return {
    name: worker.name,
    className: worker.name,
    cron: worker.options.cron!,
    place: '@worker',
    namespace: DEFAULT_NAMESPACE,
    status: 'enabled',
    job: { worker, argsJson: '[]', queue: router.routeOf(worker).queue, namesQueue: true },
  };
}
