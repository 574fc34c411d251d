// All that happened in a trial. Times are those of app/ledger.js.
import fs from 'node:fs';
import path from 'node:path';

export interface Span {
  from: number;
  to: number;
}

export interface Enqueue {
  kind: string;
  jid: string | null;
  /** What equal jobs have in common. */
  key?: string;
  outcome: 'acknowledged' | 'duplicate' | 'unknown' | 'not_enqueued';
  beganAt: number;
  endedAt: number;
}

/** One call of a handler, or one item of an iterable job. */
export interface Run {
  kind: string;
  jid: string;
  attempt: number;
  pid: number;
  lease: string;
  /** When the job got its slot. Its admission lies between this and `startedAt`. */
  slotAt: number;
  startedAt: number;
  /** Both are missing if the process ended first. */
  endedAt?: number;
  outcome?: 'done' | 'failed' | 'aborted';
  wasAborted?: boolean;
  key?: string;
  item?: number;
  organization?: string;
  /** For a cron job: Redis's time at the enqueue, in epoch seconds. */
  firedAt?: number;
}

export interface ProcessRecord {
  pid: number;
  host: string;
  spawnedAt: number;
  ending?: { signal: 'SIGTERM' | 'SIGKILL'; at: number };
  exitedAt?: number;
  /** Null if a signal ended it. */
  exitCode?: number | null;
}

/** If the lease was lost, that happened between `aliveAt` and `goneBy`. */
export interface LeaseRecord {
  aliveAt: number;
  goneBy?: number;
  /** When it was last seen alive. A lease that went while in doubt was reclaimed, and not given up. */
  wasDoubted: boolean;
  /** What it had claimed while in doubt or stopping, each as the lease and the jid. */
  claims: Set<string>;
}

export interface FaultRecord extends Span {
  name: string;
  part: string;
  host?: string;
  tookEffect: boolean;
}

/** Writes between `replicatedUntil` and `lostAt` may be lost. */
export interface Failover {
  replicatedUntil: number;
  lostAt: number;
  promotedAt: number;
  /** The claims that were open on the promoted replica, each as the lease and the jid. */
  claims: Set<string>;
}

/** From the all-clear until the operator began to end it. */
export interface Maintenance extends Span {
  organization: string;
}

export interface History {
  server: string;
  span: Span;
  /** What turns a time into epoch milliseconds. */
  epochOffset: number;
  enqueues: Enqueue[];
  runs: Run[];
  dead: Set<string>;
  processes: ProcessRecord[];
  leases: Map<string, LeaseRecord>;
  faults: FaultRecord[];
  failovers: Failover[];
  maintenances: Maintenance[];
  leftovers: string[];
}

export function pidOf(lease: string) {
  return Number(lease.split(':').at(-3));
}

/** Reads the files that the processes wrote. A run's end is a second record with the same id. */
export function readLedger(folder: string) {
  const enqueues: Enqueue[] = [];
  const runs: Run[] = [];
  for (const file of fs.readdirSync(folder)) {
    const [, name, pid] = /^(\w+)-(\d+)\.jsonl$/.exec(file) ?? [];
    if (!name) continue;
    const open = new Map<number, Run>();
    // What follows the last line break is nothing, or a write that kill -9 cut short.
    for (const line of fs.readFileSync(path.join(folder, file), 'utf8').split('\n').slice(0, -1)) {
      const record = JSON.parse(line);
      if (name === 'enqueues') enqueues.push(record);
      else if (open.has(record.id)) Object.assign(open.get(record.id)!, record);
      else runs.push(Object.assign(record, { pid: Number(pid) }));
      if (record.endedAt === undefined) open.set(record.id, record);
    }
  }
  return { enqueues, runs: runs.sort((a, b) => a.startedAt - b.startedAt) };
}

/** A history in which nothing happened but what is given. */
export function historyOf(given: Partial<History>): History {
  const lists = { enqueues: [], runs: [], processes: [], faults: [], failovers: [], maintenances: [], leftovers: [] };
  return {
    server: '',
    span: { from: 0, to: 0 },
    epochOffset: 0,
    dead: new Set(),
    leases: new Map(),
    ...lists,
    ...given,
  };
}
