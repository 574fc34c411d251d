import { expectPromisesKept, seedsOr } from './expect-trial';

const PLAN = { hosts: 5, plainJobs: 1000, plainJobsPerSecond: 1000, faults: 25, faultGapMs: 400, maxSeconds: 120 };

test.each(seedsOr('1'))(
  'keeps every promise through one round of every fault, with seed %i',
  (seed) => expectPromisesKept({ ...PLAN, seed }),
  480_000,
);
