// `npm run faults`. It ends by printing the table of docs/guarantees.md.
import { expectPromisesKept, seedsOr } from './expect-trial';
import { type Summary, tableOf } from './summary';

const PLAN = {
  hosts: 6,
  plainJobs: 1_000_000,
  plainJobsPerSecond: 14_000,
  faults: 200,
  faultGapMs: 600,
  maxSeconds: 900,
};

const summaries: Summary[] = [];

afterAll(() => void process.stdout.write(`\n${tableOf(summaries)}\n`));

test.each(seedsOr('1,2,3'))(
  'a million jobs through 200 faults, with seed %i',
  (seed) => expectPromisesKept({ ...PLAN, seed }, (summary) => summaries.push(summary)),
  1_500_000,
);
