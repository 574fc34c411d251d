import { isDeepStrictEqual } from 'node:util';
import type { KnownState, OrganizationRow } from '../organizations/source';
import type { Pillion } from '../pillion';
import * as is from '../settings/rules';
import type { OrganizationId } from '../worker/context-fields';
import type { WorkerClass } from '../worker/definition';
import { eventHelpers } from './events';
import { assertFinding, type ExpectedJob, findEnqueued } from './expectations';
import { checkIdempotency, type IdempotencyCheck } from './idempotency';
import { matchersFor } from './matchers';
import { endSimulation, requireSimulation, startSimulation, withSimulation } from './modes';
import {
  type ArgumentsFor,
  decodeJob,
  jobsOf,
  localDefinitionOf,
  type RecordedJob,
  type WorkerReference,
} from './recorded-job';
import type { DrainOptions } from './simulation';

const DRAIN_RULES: is.Rules<DrainOptions> = { scheduled: is.boolean, retries: is.boolean };
const ORGANIZATION_RULES = {
  state: is.required(is.oneOf('active', 'maintenance_initialization', 'maintenance')),
  columns: is.anyObject,
};

/** The functions of `pillion/testing`, for one instance. They can be taken off the object. */
export function testKit(pillion: Pillion) {
  const simulation = () => requireSimulation(pillion);
  const find = (worker: WorkerReference, expected: ExpectedJob = {}) =>
    findEnqueued(simulation().waiting, worker, expected, isDeepStrictEqual);

  return {
    /** From now on jobs are kept in memory. It starts afresh each time, so it suits `beforeEach(fake)`. */
    fake: (): void => void startSimulation(pillion, { isInline: false }),

    /** From now on an enqueue runs its job, and rejects with the job's error. It too starts afresh. */
    inline: (): void => void startSimulation(pillion, { isInline: true }),

    /** From now on jobs go to Redis again. */
    restore: (): void => endSimulation(pillion),

    /** The enqueued and scheduled jobs of one worker, or of all, oldest first. */
    jobs: <W extends WorkerReference = string>(worker?: W): RecordedJob<ArgumentsFor<W>>[] =>
      [...simulation().waiting].filter(jobsOf(worker)).map(decodeJob<ArgumentsFor<W>>),

    /** Runs those jobs, and the ones that they enqueue. Gives their number, or rejects with the first failure. */
    drain: async (worker?: WorkerReference, options: DrainOptions = {}): Promise<number> => {
      is.check('drain', options, DRAIN_RULES);
      if (worker !== undefined) localDefinitionOf(worker);
      return simulation().drain(jobsOf(worker), options);
    },

    /** Forgets those jobs. With no worker it forgets the published events too. */
    clear: (...[worker]: [worker?: WorkerReference]): void => {
      const { waiting, held, published } = simulation();
      if (worker === undefined) published.length = 0;
      for (const job of [...waiting, ...held.keys()].filter(jobsOf(worker))) {
        waiting.delete(job);
        held.delete(job);
      }
    },

    /** Runs one job now, and rejects with its error. It needs no mode. */
    performJob: <W extends WorkerClass>(worker: W, ...args: ArgumentsFor<W>): Promise<void> =>
      withSimulation(pillion, (current) => current.perform(localDefinitionOf(worker), args)),

    /** Runs one job twice, and fails if the second run fails or changes anything. It needs no mode. */
    assertIdempotent: <W extends WorkerClass>(worker: W, check: IdempotencyCheck<ArgumentsFor<W>>): Promise<void> =>
      withSimulation(pillion, (current) => checkIdempotency(current, localDefinitionOf(worker), check)),

    /** Fails unless a waiting job of this worker matches `expected`. */
    assertEnqueued: <W extends WorkerReference>(worker: W, expected?: ExpectedJob<ArgumentsFor<W>>): void =>
      assertFinding(find(worker, expected), true),

    /** Fails if a waiting job of this worker matches `expected`. */
    assertNotEnqueued: <W extends WorkerReference>(worker: W, expected?: ExpectedJob<ArgumentsFor<W>>): void =>
      assertFinding(find(worker, expected), false),

    /** Takes effect at once. Once active again, its buffered jobs are enqueued. `columns` add to its row. */
    setOrganizationState: async (id: OrganizationId, state: KnownState, columns?: OrganizationRow): Promise<void> => {
      is.check('setOrganizationState', { state, columns }, ORGANIZATION_RULES);
      await simulation().organizations.set(pillion.organizations.keyOf(id), state, columns);
    },

    /** The jobs that came to run while the organization was in maintenance, oldest first. */
    bufferedJobs: (id: OrganizationId): RecordedJob[] =>
      simulation()
        .heldFor(pillion.organizations.keyOf(id))
        .map((job) => decodeJob(job)),

    ...eventHelpers(pillion),

    /** For `expect.extend`. */
    matchers: matchersFor(pillion),
  };
}
