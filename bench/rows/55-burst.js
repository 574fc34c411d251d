const { entriesFor } = require('../harness/entries');
const { under } = require('../harness/targets');

module.exports = {
  title: 'Four processes start 40 ten-second jobs behind 10,000 no-ops',
  shown: ['wait'],
  runs: 1,
  entries: entriesFor({ scenario: 'burst', processes: 4, concurrency: 10, jobs: 10_000, slowJobs: 40, jobMs: 10_000 }, [
    'pillion',
    'sidekiq',
  ]),
  targets: [under('wait', 1000)],
};
