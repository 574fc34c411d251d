const { entriesFor } = require('../harness/entries');
const { under } = require('../harness/targets');

module.exports = {
  title: 'Lateness of a scheduled job',
  shown: ['p50', 'p99'],
  runs: 1,
  entries: entriesFor({ scenario: 'latency', jobs: 300, pauseMs: 10, delaySeconds: 1, concurrency: 30 }),
  targets: [under('p99', 250)],
};
