// What a supervisor and its child tell each other.
import type { Snapshot } from '../../observability/metrics/family';
import type { RedisAddress } from '../../redis/address';
import type { ServerFlags } from '../server-flags';

export const STATUS_INTERVAL_MS = 500;

/** The child's one argument, as JSON. */
export interface Assignment {
  flags: ServerFlags;
  /** What `ps` shows. */
  title: string;
  /** False where the supervisor has the metrics port. */
  servesEndpoints: boolean;
}

export interface LeaseReport {
  lease: string;
  address: RedisAddress;
}

export interface Status {
  rssBytes: number;
  /** Why it cannot take jobs. */
  problem: string | undefined;
}

export type FromChild =
  | ({ kind: 'lease' } & LeaseReport)
  | { kind: 'started'; timeoutSeconds: number }
  | ({ kind: 'status' } & Status)
  | { kind: 'metrics'; snapshots: Snapshot[] };

export type FromSupervisor = { kind: 'signal'; signal: NodeJS.Signals } | { kind: 'recover' } | { kind: 'scrape' };
