import type { Job } from './server/job';

export interface ErrorDetails {
  /** Absent for an error that is no job's, such as a failure of the scheduler. */
  job?: Job;
  /** Which run of the job this was, from 1. */
  attempt?: number;
  willRetry: boolean;
}

export type ErrorHandler = (error: unknown, details: ErrorDetails) => unknown;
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
