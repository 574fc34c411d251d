import type { Enqueue, Failover, History, ProcessRecord, Run, Span } from './history';

// A half-open connection outlasts its fault, until the process gives up on it and has made another.
const AFTERMATH_MS = 7000;
// How long a reply may take to be read, on a busy machine or at the end of a delay.
const LATE_REPLY_MS = 2000;
// The last two end one process, and leave the others of its host alone.
const KEEP_NOBODY_FROM_REDIS = ['script flush', 'TERM', 'kill -9'];
const DELAY_REPLIES = ['SIGSTOP', 'delayed connections'];

export const overlap = (a: Span, b: Span) => a.from <= b.to && b.from <= a.to;

const isUnfinished = (run: Run) => run.endedAt === undefined || run.wasAborted === true;

export function enqueueMayBeLost({ beganAt, endedAt }: Enqueue, failovers: Failover[]) {
  return failovers.some(({ replicatedUntil, lostAt }) => endedAt >= replicatedUntil && beganAt <= lostAt);
}

export function groupBy<T>(items: T[], keyOf: (item: T) => string) {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Answers what the faults can be blamed for. Every exemption of the checker rests on one of these. */
export class Evidence {
  readonly #processes: Map<number, ProcessRecord>;

  constructor(readonly history: History) {
    this.#processes = new Map(history.processes.map((process) => [process.pid, process]));
  }

  /** The time for which the handler surely ran. */
  spanOf(run: Run): Span {
    const { ending, exitedAt } = this.#processes.get(run.pid) ?? {};
    const endOfProcess = ending?.signal === 'SIGKILL' ? ending.at : exitedAt;
    return { from: run.startedAt, to: run.endedAt ?? endOfProcess ?? run.startedAt };
  }

  /** Whether the run's process may have been presumed dead by that time. */
  wasPresumedDead(run: Run, by: number) {
    const lease = this.history.leases.get(run.lease);
    if (lease?.goneBy === undefined || lease.aliveAt > by) return false;
    if (lease.wasDoubted) return true;
    if (!isUnfinished(run)) return false;
    // The promoted replica never had the lease, or the lost master alone reclaimed it.
    const isNear = ({ replicatedUntil, promotedAt, lostAt }: Failover) =>
      overlap({ from: replicatedUntil, to: Math.max(promotedAt, lostAt) }, { from: lease.aliveAt, to: lease.goneBy! });
    return this.history.failovers.some(isNear);
  }

  hasEnded(pid: number, by: number) {
    return (this.#processes.get(pid)?.exitedAt ?? Infinity) < by;
  }

  /** The faults that kept the process from Redis at some time in the span. */
  disturbances(pid: number, span: Span) {
    const host = this.#processes.get(pid)?.host;
    return this.history.faults.filter(
      (fault) =>
        !KEEP_NOBODY_FROM_REDIS.includes(fault.name) &&
        (fault.part === 'redis' || (fault.host === host && fault.part !== 'clock')) &&
        overlap({ from: fault.from, to: fault.to + AFTERMATH_MS }, span),
    );
  }

  /** Whether the run's job was still claimed by its process when that was killed, stopped or presumed dead. */
  wasClaimedWhenHit(run: Run) {
    const lease = this.history.leases.get(run.lease);
    if (lease?.goneBy !== undefined && lease.claims.has(`${run.lease} ${run.jid}`)) return true;
    // A process that Redis did not hear from between the TERM and its last moment leaves no sign in its lease.
    return isUnfinished(run) && this.#wasToldToStop(run.pid, lease?.goneBy ?? Infinity);
  }

  /** Whether the run's claim or admission may have been written only to a master that was then lost. */
  startMayBeLost(run: Run) {
    return this.history.failovers.some(
      (failover) => run.startedAt >= failover.replicatedUntil && run.slotAt <= this.#lastReplyFrom(failover, run.pid),
    );
  }

  /** The same, or its acknowledgement. */
  runMayBeLost(run: Run) {
    return (
      this.startMayBeLost(run) || this.history.failovers.some(({ claims }) => claims.has(`${run.lease} ${run.jid}`))
    );
  }

  #wasToldToStop(pid: number, by: number) {
    const { ending } = this.#processes.get(pid) ?? {};
    return ending?.signal === 'SIGTERM' && ending.at <= by;
  }

  /** A frozen process, or one behind a slow link, reads the old master's last reply long after it was sent. */
  #lastReplyFrom({ lostAt, promotedAt }: Failover, pid: number) {
    const soonAfter = { from: lostAt, to: lostAt + LATE_REPLY_MS };
    const delays = this.disturbances(pid, soonAfter).filter(({ name }) => DELAY_REPLIES.includes(name));
    return Math.max(promotedAt, soonAfter.to, ...delays.map(({ to }) => to + LATE_REPLY_MS));
  }
}
