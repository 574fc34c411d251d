// What rows are written with. An entry is the settings for one contender.
const CONTENDERS = { pillion: 'Pillion', sidekiq: 'Sidekiq', bullmq: 'BullMQ', 'bee-queue': 'Bee-Queue' };

// Rows that use these unchanged share their runs.
/** The measurement that most targets refer to. */
const PLAIN_DRAIN = { scenario: 'drain', jobs: 500_000, concurrency: 30 };
const SHORT_DRAIN = { ...PLAIN_DRAIN, jobs: 200_000 };
const LONG_DRAIN = { ...PLAIN_DRAIN, jobs: 5_000_000 };
const FAILING_DRAIN = { ...PLAIN_DRAIN, jobs: 100_000, job: 'fail' };
const SATURATED_CAP = {
  ...PLAIN_DRAIN,
  scenario: 'saturated',
  jobs: 1_000_000,
  workerOptions: { concurrencyLimit: 3 },
};
const RELEASE = { ...PLAIN_DRAIN, scenario: 'organizations', measure: 'release', organizations: 1, jobs: 1_000_000 };
const START_UP = { scenario: 'start-up', concurrency: 30 };

function entriesFor(settings, contenders = Object.keys(CONTENDERS)) {
  return Object.fromEntries(contenders.map((name) => [name, settings]));
}

const queueNames = (count) => Array.from({ length: count }, (_, index) => `bench_${index}`);

module.exports = {
  CONTENDERS,
  FAILING_DRAIN,
  LONG_DRAIN,
  PLAIN_DRAIN,
  RELEASE,
  SATURATED_CAP,
  SHORT_DRAIN,
  START_UP,
  entriesFor,
  queueNames,
};
