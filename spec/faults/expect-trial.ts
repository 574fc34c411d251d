import fs from 'node:fs';
import { inspect } from 'node:util';
import { check } from './checker';
import { type History, pidOf } from './checker/history';
import { FAULTS } from './rig/faults';
import { type Plan, runTrial } from './rig/trial';
import { summarize, type Summary } from './summary';

const KINDS_OF_JOB = 11;

/** The seeds that FAULTS_SEEDS lists, or else the given ones. */
export function seedsOr(usual: string) {
  return (process.env.FAULTS_SEEDS ?? usual).split(',').map(Number);
}

/** Runs a trial, and expects that it reached its plan and broke no promise. */
export async function expectPromisesKept(plan: Plan, report?: (summary: Summary) => void) {
  const history = await runTrial(plan);
  const findings = check(history);
  const summary = summarize(plan.seed, history, findings);
  report?.(summary);
  if (process.env.FAULTS_KEEP) keep(`${process.env.FAULTS_KEEP}/${plan.seed}`, history, { summary, findings });

  // The ledger reads these two from the runtime's insides. Without them, several checks would find nothing.
  expect(history.runs.find((run) => pidOf(run.lease) !== run.pid || !(run.slotAt > 0))).toBeUndefined();
  expect(history.runs.some((run) => run.organization === history.maintenances[0].organization)).toBe(true);
  expect(findings.violations).toEqual({});
  expect(summary.jobsRun).toBeGreaterThanOrEqual(plan.plainJobs);
  expect(summary.faults).toBeGreaterThanOrEqual(plan.faults);
  expect(Object.keys(summary.faultsByName).sort()).toEqual(Object.keys(FAULTS).sort());
  expect(Object.keys(summary.runs)).toHaveLength(KINDS_OF_JOB);
  expect(summary.cameBack.aborted).toBeGreaterThan(0);
}

/** Writes what the ledger's own files do not tell. */
function keep(folder: string, { enqueues: _enqueues, runs: _runs, ...rest }: History, verdict: object) {
  const text = inspect({ ...verdict, ...rest }, { depth: Infinity, maxArrayLength: Infinity, breakLength: 200 });
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${folder}/history.txt`, text);
}
