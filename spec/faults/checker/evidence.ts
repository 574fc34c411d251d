import type { Enqueue, Failover, History, ProcessRecord, Run, Span } from './history';

// A half-open connection outlasts its fault, until the process gives up on it and has made another.
const AFTERMATH_MS = 7000;
// How far an acknowledgement may trail the end of its job on a busy machine.
const ACKNOWLEDGEMENT_MS = 1000;

export const overlap = (a: Span, b: Span) => a.from <= b.to && b.from <= a.to;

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

  /** The time from which the run's process may have been presumed dead, or may have handed the job back to exit. */
  ownsJobUntil(run: Run) {
    const lease = this.history.leases.get(run.lease);
    const wasUnfinished = run.endedAt === undefined || run.wasAborted;
    const mayHaveLostJob = lease?.goneBy !== undefined && (lease.wasDoubted || wasUnfinished);
    return mayHaveLostJob ? lease.aliveAt : Infinity;
  }

  hasEnded(pid: number, by: number) {
    return (this.#processes.get(pid)?.exitedAt ?? Infinity) < by;
  }

  /** The faults that kept the process from Redis at some time in the span. */
  disturbances(pid: number, span: Span) {
    const host = this.#processes.get(pid)?.host;
    return this.history.faults.filter(
      (fault) =>
        (fault.part === 'redis' || (fault.host === host && fault.part !== 'clock')) &&
        overlap({ from: fault.from, to: fault.to + AFTERMATH_MS }, span),
    );
  }

  /** Whether the run's job was still claimed by its process when that was killed, stopped or presumed dead. */
  wasClaimedWhenHit(run: Run) {
    const lease = this.history.leases.get(run.lease);
    if (lease?.goneBy !== undefined && lease.claims.has(`${run.lease} ${run.jid}`)) return true;
    const { ending, exitedAt = Infinity } = this.#processes.get(run.pid) ?? {};
    if (ending?.signal !== 'SIGTERM') return false;
    if (run.endedAt === undefined || run.wasAborted) return true;
    // A stopping process waits only so long to acknowledge what it has finished.
    const spans = [
      { from: run.endedAt, to: run.endedAt + ACKNOWLEDGEMENT_MS },
      { from: ending.at, to: exitedAt },
    ];
    return spans.every((span) => this.disturbances(run.pid, span).some(({ name }) => name !== 'TERM'));
  }

  enqueueMayBeLost({ beganAt, endedAt }: Pick<Enqueue, 'beganAt' | 'endedAt'>) {
    return this.history.failovers.some((failover) => endedAt >= failover.replicatedUntil && beganAt <= failover.lostAt);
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

  /** A frozen process, or one behind a slow link, reads the old master's last reply long after it was sent. */
  #lastReplyFrom({ lostAt, promotedAt }: Failover, pid: number) {
    const own = this.disturbances(pid, { from: lostAt, to: lostAt }).filter(({ host }) => host);
    return Math.max(promotedAt, lostAt + ACKNOWLEDGEMENT_MS, ...own.map(({ to }) => to + ACKNOWLEDGEMENT_MS));
  }
}
