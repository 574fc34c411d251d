const { entriesFor } = require('../harness/entries');
const { under } = require('../harness/targets');

module.exports = {
  title: 'Enqueue to start of an urgent job, behind a backlog of no-ops',
  shown: ['p50', 'p99'],
  runs: 1,
  entries: entriesFor({ scenario: 'latency', backlog: 500_000, jobs: 100, pauseMs: 5, concurrency: 30 }, [
    'pillion',
    'sidekiq',
  ]),
  targets: [under('p99', 20)],
};
