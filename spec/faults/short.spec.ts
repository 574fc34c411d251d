import { expectPromisesKept } from './expect-trial';

const PLAN = {
  seed: 1,
  hosts: 5,
  plainJobs: 5000,
  plainJobsPerSecond: 2000,
  faults: 25,
  faultGapMs: 300,
  maxSeconds: 120,
};

test('keeps every promise through one round of every fault', () => expectPromisesKept(PLAN), 480_000);
