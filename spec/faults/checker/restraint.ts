// No job runs when it must not.
import { CONCURRENCY_LIMIT, RATE_LIMIT } from '../app/terms';
import { type Evidence, groupBy, overlap } from './evidence';
import type { Findings } from './findings';
import { pidOf, type Run } from './history';

// Equal until_executed jobs never overlap, unless a process frees a cookie that is no longer its own.
const CAPS = { limited: CONCURRENCY_LIMIT, until_executed: 1, slow: 1 };
// Redis counts in whole milliseconds, on another clock.
const CLOCK_ERROR_MS = 2;
// The default liveness timeout, and a beat.
const LIVENESS_MS = 22_000;

export function checkCaps(evidence: Evidence, findings: Findings) {
  const capped = evidence.history.runs.filter(({ kind }) => kind in CAPS);
  for (const runs of groupBy(capped, ({ kind, key }) => `${kind} ${key}`).values()) {
    const cap = CAPS[runs[0].kind];
    let running: Run[] = [];
    for (const run of runs) {
      running = [...running.filter((other) => evidence.spanOf(other).to > run.startedAt), run];
      if (running.length <= cap) continue;
      const owners = running.filter((other) => !evidence.wasPresumedDead(other, run.startedAt));
      findings.breach('cap passed', running, {
        presumedDead: owners.length <= cap,
        failover: owners.filter((other) => !evidence.startMayBeLost(other)).length <= cap,
      });
    }
  }
}

/** A job is counted between getting its slot and starting, so only those that did both within a window are sure. */
export function checkRate(evidence: Evidence, findings: Findings) {
  const { limit, interval } = RATE_LIMIT;
  const runs = evidence.history.runs.filter(({ kind }) => kind === 'rate_limited');
  for (const { slotAt: from } of runs) {
    const within = runs.filter((run) => run.slotAt >= from && run.startedAt < from + interval * 1000 - CLOCK_ERROR_MS);
    if (within.length <= limit) continue;
    const failover = within.filter((run) => !evidence.startMayBeLost(run)).length <= limit;
    findings.breach('rate passed', { from, starts: within.length }, { failover });
  }
}

export function checkMaintenance(evidence: Evidence, findings: Findings) {
  const maintenances = groupBy(evidence.history.maintenances, ({ organization }) => organization);
  for (const run of evidence.history.runs) {
    for (const maintenance of maintenances.get(run.organization!) ?? []) {
      if (!overlap(evidence.spanOf(run), maintenance)) continue;
      const presumedDead = run.startedAt < maintenance.from && evidence.wasPresumedDead(run, maintenance.from);
      findings.breach('ran in maintenance', { run, maintenance }, { presumedDead });
    }
  }
}

/** A process is presumed dead only for a reason. Once it is, it starts nothing, and aborts what it runs. */
export function checkLeases(evidence: Evidence, findings: Findings) {
  const { leases, runs } = evidence.history;
  const runsOfLease = groupBy(runs, ({ lease }) => lease);
  for (const [lease, { aliveAt, goneBy, wasDoubted }] of leases) {
    if (goneBy === undefined || !wasDoubted) continue;
    const pid = pidOf(lease);
    const own = runsOfLease.get(lease);
    // A lease whose opening reply was lost is never used.
    if (!own) continue;
    const causes = evidence.disturbances(pid, { from: aliveAt - LIVENESS_MS, to: goneBy }).filter(({ host }) => host);
    if (causes.length === 0 && !evidence.hasEnded(pid, goneBy))
      findings.violation('presumed dead for no reason', lease);

    for (const run of own) if (run.startedAt > goneBy) findings.violation('started without a lease', run);

    const backAt = runs.find((run) => run.pid === pid && run.lease !== lease && run.startedAt > aliveAt)?.startedAt;
    for (const run of own) {
      if (backAt !== undefined && evidence.spanOf(run).to > backAt && run.wasAborted === false) {
        findings.violation('not aborted', run);
      }
    }
  }
}

export function checkEnd(evidence: Evidence, findings: Findings) {
  const { leftovers, processes, runs } = evidence.history;
  for (const key of leftovers) findings.violation('left in Redis', key);
  const workers = new Set(runs.map(({ pid }) => pid));
  for (const process of processes) {
    const { pid, ending, exitCode, spawnedAt, exitedAt = Infinity } = process;
    if (ending?.signal === 'SIGKILL' || (ending && !exitCode)) continue;
    // One that cannot reach Redis as it starts gives up. A full Redis can be reached.
    const outages = evidence.disturbances(pid, { from: spawnedAt, to: exitedAt });
    if (workers.has(pid) || outages.every(({ name }) => name === 'maxmemory')) findings.violation('crashed', process);
  }
}
