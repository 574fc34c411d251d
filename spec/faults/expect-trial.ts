import fs from 'node:fs';
import { inspect } from 'node:util';
import { check } from './checker';
import { FAULTS } from './rig/faults';
import { type Plan, runTrial } from './rig/trial';
import { summarize } from './summary';

const KINDS_OF_JOB = 11;

/** Runs a trial, and expects that it reached its plan and broke no promise. */
export async function expectPromisesKept(plan: Plan, report?: (summary: object) => void) {
  const history = await runTrial(plan);
  const findings = check(history);
  const summary = summarize(history, findings);
  report?.({ seed: plan.seed, ...summary });
  if (process.env.FAULTS_KEEP) {
    const { enqueues: _enqueues, runs: _runs, ...rest } = history;
    const text = inspect({ summary, ...rest }, { depth: Infinity, maxArrayLength: Infinity, breakLength: 200 });
    fs.writeFileSync(`${process.env.FAULTS_KEEP}/${plan.seed}/history.txt`, text);
  }

  expect(findings.violations).toEqual({});
  expect(summary.enqueues.acknowledged).toBeGreaterThanOrEqual(plan.plainJobs);
  expect(summary.faults).toBeGreaterThanOrEqual(plan.faults);
  expect(Object.keys(summary.faultsByName).sort()).toEqual(Object.keys(FAULTS).sort());
  expect(Object.keys(summary.runs)).toHaveLength(KINDS_OF_JOB);
  expect(summary.cameBack).toBeGreaterThan(0);
}
