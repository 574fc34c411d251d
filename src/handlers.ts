import type { Job } from './server/job';

/** What error and death handlers are told besides the error. */
export interface ErrorDetails {
  /** Absent for an error that is no job's, such as a failure of the scheduler. */
  job?: Job;
  /** Which run of the job this was, from 1. */
  attempt?: number;
  willRetry: boolean;
}

/** Awaited for each failed attempt of a job, and for the runtime's own errors. */
export type ErrorHandler = (error: unknown, details: ErrorDetails) => unknown;
/** Awaited when a job has failed for the last time, whether or not it is kept. */
export type DeathHandler = (error: unknown, details: Required<ErrorDetails>) => unknown;
export type LifecycleEvent = 'startup' | 'quiet' | 'shutdown';

/** The callbacks that an application has registered on an instance. */
export class Handlers {
  readonly error: ErrorHandler[] = [];
  readonly death: DeathHandler[] = [];
  readonly startup: (() => unknown)[] = [];
  readonly quiet: (() => unknown)[] = [];
  readonly shutdown: (() => unknown)[] = [];
}

/** Awaits each callback in turn. One that fails does not keep the others from running. */
export async function callEach<Args extends unknown[]>(
  callbacks: readonly ((...args: Args) => unknown)[],
  args: Args,
  onFailure: (error: unknown) => unknown,
): Promise<void> {
  for (const callback of callbacks) {
    try {
      await callback(...args);
    } catch (error) {
      await onFailure(error);
    }
  }
}
