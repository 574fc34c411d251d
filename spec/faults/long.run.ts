// `npm run faults`. FAULTS_SEEDS chooses other seeds, and FAULTS_KEEP names a folder for the ledgers.
import { expectPromisesKept } from './expect-trial';

const SEEDS = (process.env.FAULTS_SEEDS ?? '1,2,3').split(',').map(Number);
const PLAN = {
  hosts: 6,
  plainJobs: 1_000_000,
  plainJobsPerSecond: 14_000,
  faults: 200,
  faultGapMs: 600,
  maxSeconds: 600,
};

const print = (summary: object) => process.stdout.write(`${JSON.stringify(summary, undefined, 2)}\n`);

test.each(SEEDS)(
  'a million jobs through 200 faults, with seed %i',
  (seed) => expectPromisesKept({ ...PLAN, seed }, print),
  1_200_000,
);
