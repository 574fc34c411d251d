import { checkCron, checkDuplicates, checkJobs } from './delivery';
import { Evidence } from './evidence';
import { Findings } from './findings';
import type { History } from './history';
import { checkCaps, checkEnd, checkLeases, checkMaintenance, checkRate } from './restraint';

const CHECKS = [checkJobs, checkDuplicates, checkCron, checkCaps, checkRate, checkMaintenance, checkLeases, checkEnd];

/** Holds a history against every promise of docs/guarantees.md. */
export function check(history: History) {
  const evidence = new Evidence(history);
  const findings = new Findings();
  for (const each of CHECKS) each(evidence, findings);
  return findings;
}
