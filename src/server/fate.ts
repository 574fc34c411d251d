import type { Step } from '../redis/step';

/** What becomes of a claimed job. `status`, where middleware gives one, is the `job_status` in the log. */
export type Fate =
  | { kind: 'done' }
  /** Middleware did not call on. The job is gone. */
  | { kind: 'skipped'; status?: string }
  | { kind: 'retry'; error: unknown; delaySeconds: number }
  | { kind: 'dead'; error: unknown }
  /** It failed, and is neither retried nor kept. */
  | { kind: 'discarded'; error: unknown }
  /** It goes to `schedule` and spends no retry. */
  | { kind: 'deferred'; delaySeconds: number; by: string }
  /** `step` stores it, and someone must release it later. */
  | { kind: 'held'; step: Step; status: string }
  /** It goes back to the front of its queue. */
  | { kind: 'returned' }
  /** Another process has taken it over. Nothing is committed. */
  | { kind: 'reclaimed' };

export type FailureFate = Extract<Fate, { error: unknown }>;

export function isFailure(fate: Fate): fate is FailureFate {
  return fate.kind === 'retry' || fate.kind === 'dead' || fate.kind === 'discarded';
}

interface Storable {
  readonly hasKeptChanges: boolean;
  storedPayload(): string;
  payloadForSet(): string;
}

/** The JSON that replaces the claimed entry, if any does. Throws if Ruby could not read it. */
export function payloadToStore(job: Storable, { kind }: Fate): string | undefined {
  if (kind === 'retry' || kind === 'deferred' || kind === 'dead') return job.payloadForSet();
  const isStored = kind === 'held' || kind === 'returned' || kind === 'reclaimed';
  return isStored && job.hasKeptChanges ? job.storedPayload() : undefined;
}
