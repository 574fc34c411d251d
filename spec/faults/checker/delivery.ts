// Each job runs, and runs once.
import { CRON_SECONDS, ITEMS } from '../app/terms';
import { enqueueMayBeLost, type Evidence, groupBy, overlap } from './evidence';
import type { Findings } from './findings';
import type { Run } from './history';

export function checkJobs(evidence: Evidence, findings: Findings) {
  const { enqueues, runs, dead, failovers } = evidence.history;
  const runsOfJob = groupBy(runs, ({ jid }) => jid);
  for (const enqueue of enqueues) {
    const { jid, kind, outcome } = enqueue;
    const own = runsOfJob.get(jid!) ?? [];
    if (outcome === 'not_enqueued' && own.length > 0) findings.violation('ran though refused', enqueue);
    if (outcome !== 'acknowledged' || isFinished(kind, own) || dead.has(jid!)) continue;
    findings.breach('lost', { enqueue, runs: own }, { failover: enqueueMayBeLost(enqueue, failovers) });
  }
  for (const own of runsOfJob.values()) if (own.length > 1) checkRepeats(own, evidence, findings);
}

function isFinished(kind: string, runs: Run[]) {
  const done = runs.filter(({ outcome }) => outcome === 'done');
  return kind === 'iterable' ? new Set(done.map(({ item }) => item)).size === ITEMS : done.length > 0;
}

/** Of the runs of one attempt, all but one need a reason. */
function checkRepeats(runsOfJob: Run[], evidence: Evidence, findings: Findings) {
  for (const runs of groupBy(runsOfJob, ({ attempt, item }) => `${attempt} ${item}`).values()) {
    if (runs.length === 1) continue;
    const reasons = runs.map((run) => ({ hit: evidence.wasClaimedWhenHit(run), failover: evidence.runMayBeLost(run) }));
    const strength = ({ hit, failover }: (typeof reasons)[0]) => 2 * Number(hit) + Number(failover);
    for (const each of reasons.sort((a, b) => strength(a) - strength(b)).slice(1))
      findings.breach('ran twice', runs, each);
  }
}

/** Both deduplicated workers promise a run that starts after the duplicate was sent. */
export function checkDuplicates(evidence: Evidence, findings: Findings) {
  const { enqueues, runs, dead, failovers } = evidence.history;
  const nameOf = ({ kind, key }: { kind: string; key?: string }) => `${kind} ${key}`;
  const hasKey = ({ key }: { key?: string }) => key !== undefined;
  const runsOfKey = groupBy(runs.filter(hasKey), nameOf);
  for (const [name, equal] of groupBy(enqueues.filter(hasKey), nameOf)) {
    const own = runsOfKey.get(name) ?? [];
    if (equal.some(({ jid }) => dead.has(jid!))) continue;
    for (const enqueue of equal.filter(({ outcome }) => outcome === 'duplicate')) {
      if (own.some((run) => run.outcome === 'done' && run.startedAt > enqueue.beganAt)) continue;
      const failover = enqueueMayBeLost(enqueue, failovers) || own.some((run) => evidence.startMayBeLost(run));
      findings.breach('duplicate swallowed', { enqueue, runs: own }, { failover });
    }
  }
}

export function checkCron(evidence: Evidence, findings: Findings) {
  const { runs, epochOffset, span } = evidence.history;
  const ticks = groupBy(
    runs.filter(({ kind }) => kind === 'cron'),
    ({ key, firedAt }) => `${key} ${Math.floor(firedAt! / CRON_SECONDS[key!])}`,
  );
  for (const tick of ticks.values()) {
    if (new Set(tick.map(({ jid }) => jid)).size === 1) continue;
    // The first job can have run, and its tick be forgotten, only if it also started on the lost master.
    findings.breach('tick enqueued twice', tick, { failover: tick.some((run) => evidence.startMayBeLost(run)) });
  }

  const periodMs = CRON_SECONDS.steady * 1000;
  for (let n = Math.ceil((span.from + epochOffset) / periodMs); (n + 2) * periodMs < span.to + epochOffset; n++) {
    const due = { from: n * periodMs - epochOffset, to: (n + 1) * periodMs - epochOffset };
    if (!ticks.has(`steady ${n}`) && someoneCouldFire(evidence, due)) findings.violation('tick missed', due);
  }
}

/** A tick that nobody could fire before the next was due is not made up. */
function someoneCouldFire(evidence: Evidence, due: { from: number; to: number }) {
  const { processes, runs } = evidence.history;
  return processes.some(
    ({ pid, ending, exitedAt = Infinity }) =>
      Math.min(ending?.at ?? Infinity, exitedAt) > due.to &&
      evidence.disturbances(pid, due).every((fault) => !fault.host && !overlap(fault, due)) &&
      runs.some((run) => run.pid === pid && run.startedAt < due.from),
  );
}
