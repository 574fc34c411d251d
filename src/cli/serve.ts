import type { Server } from '../server/server';
import { finishesWithin, ignore } from '../support/promises';
import { loadApplication, withWorkers } from './load-application';
import { optionsFrom, type ServerFlags } from './server-flags';
import type { Signals } from './signals';

const LAST_ENQUEUES_MS = 1000;

/** What a supervised process adds to a plain one. */
export interface ServerObserver {
  readonly servesEndpoints: boolean;
  created(server: Server): void;
  started(server: Server): void;
}

/** Loads the application and runs its jobs until a signal says to stop. */
export async function serve(flags: ServerFlags, signals: Signals, observer?: ServerObserver): Promise<void> {
  process.on('unhandledRejection', (reason) => void reportStrayRejection(reason));

  // No job is claimed yet, so a stop need not wait for the application to load.
  const application = await Promise.race([loadApplication(flags, optionsFrom(flags)), signals.stopRequested]);
  if (!application) return;
  const { pillion } = withWorkers(application);

  const { Server } = await import('../server/server.js');
  const server = new Server(pillion, { embedded: false, servesEndpoints: observer?.servesEndpoints });
  observer?.created(server);
  try {
    const started = server.start().then(() => observer?.started(server));
    signals.forwardTo(server, pillion);
    await Promise.race([started, signals.stopRequested]);
    await signals.stopRequested;

    // A start that hangs, in a hook or on Redis, has taken no job and gets no longer than a job would.
    const stopped = server.stop();
    if (await finishesWithin(pillion.settings.current.timeout * 1000, started.catch(ignore))) await stopped;
  } finally {
    const closed = pillion.close();
    // Jobs that were handed back may be running elsewhere by now, and only the exit ends them here.
    await (server.runningJobs.length > 0 ? finishesWithin(LAST_ENQUEUES_MS, closed) : closed);
  }
}

/** One job's forgotten `await` must not take the others down. */
export async function reportStrayRejection(reason: unknown): Promise<void> {
  const { defaultInstance } = await import('../default-instance.js');
  await defaultInstance().reportError(reason);
}
