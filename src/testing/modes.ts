import { PillionError } from '../errors';
import type { Pillion } from '../pillion';
import { MemoryProgress } from './memory-progress';
import { Simulation } from './simulation';

/** These do their work in Redis or Postgres. Without them every enqueue counts, and every job may start. */
const NEED_A_SERVER = ['DuplicateJobs', 'ConcurrencyLimit', 'RateLimit', 'DataConsistency'];

const restorers = new WeakMap<Pillion, () => void>();
const borrowers = new WeakMap<Simulation, number>();

function simulationOf(pillion: Pillion): Simulation | undefined {
  const { outbox } = pillion.client;
  return outbox instanceof Simulation ? outbox : undefined;
}

/** Throws in real mode, where an empty answer would let a test pass that looked at nothing. */
export function requireSimulation(pillion: Pillion): Simulation {
  const simulation = simulationOf(pillion);
  if (simulation) return simulation;
  throw new PillionError('Jobs are going to Redis, where the test kit cannot see them. Call fake() or inline() first.');
}

/** Cuts an instance off from its servers, with nothing left of an earlier simulation. */
export function startSimulation(pillion: Pillion, { isInline }: { isInline: boolean }): Simulation {
  endSimulation(pillion);
  const { client, clientMiddleware, eventStore, longJobs, organizations, serverMiddleware, settings } = pillion;
  const { outbox } = client;
  const { store } = longJobs;
  const simulation = new Simulation(pillion, isInline);
  client.outbox = simulation;
  eventStore.recorded = simulation.published;
  longJobs.store = new MemoryProgress();
  organizations.replaceSource(simulation.organizations);
  for (const chain of [clientMiddleware, serverMiddleware]) chain.bypass(NEED_A_SERVER);
  settings.changeDefaults({ logLevel: 'error' });
  restorers.set(pillion, () => {
    client.outbox = outbox;
    eventStore.recorded = undefined;
    longJobs.store = store;
    organizations.replaceSource(undefined);
    for (const chain of [clientMiddleware, serverMiddleware]) chain.bypass([]);
    settings.changeDefaults({});
  });
  return simulation;
}

export function endSimulation(pillion: Pillion): void {
  restorers.get(pillion)?.();
  restorers.delete(pillion);
}

/** Runs `action` in the current simulation or, in real mode, in a fake one that ends with the last such action. */
export async function withSimulation<T>(pillion: Pillion, action: (simulation: Simulation) => Promise<T>): Promise<T> {
  const current = simulationOf(pillion);
  if (current && !borrowers.has(current)) return action(current);
  const simulation = current ?? startSimulation(pillion, { isInline: false });
  const count = (change: number) => borrowers.set(simulation, (borrowers.get(simulation) ?? 0) + change);
  count(+1);
  try {
    return await action(simulation);
  } finally {
    count(-1);
    if (borrowers.get(simulation) === 0 && simulationOf(pillion) === simulation) endSimulation(pillion);
  }
}
