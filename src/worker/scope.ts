import { AsyncLocalStorage } from 'node:async_hooks';
import type { OrganizationRow } from '../organizations/source';
import type { Job } from '../server/job';
import { processWide } from '../support/global';
import type { ContextFields } from './context-fields';

/** What follows the flow of control through awaits and callbacks. */
export interface Scope {
  job?: Job;
  context?: { readonly fields: ContextFields };
  loadOrganization?: (job: Job, id: string) => Promise<OrganizationRow | null>;
}

// There is one storage for everything, because entering one copies the values of all.
const storage = processWide('scope', () => new AsyncLocalStorage<Scope | undefined>());

export function currentScope(): Scope | undefined {
  return storage.getStore();
}

export function runInScope<T>(scope: Scope, action: () => T): T {
  return storage.run(scope, action);
}

/** Callbacks, such as those of a throttle that jobs share, run in the scope of whichever job set them off. */
export function runInScopeOf<T>(job: Job, action: () => T): T {
  return currentScope()?.job === job ? action() : runInScope(job.scope, action);
}

/** For work that a job sets off but that is done for many, so that it is not taken for that job's. */
export function runOutsideScope<T>(action: () => T): T {
  return storage.run(undefined, action);
}
