const { entriesFor } = require('../harness/entries');
const { digits } = require('../harness/figures');

module.exports = {
  title: 'Lateness of a scheduled job',
  shown: ['p50', 'p99'],
  runs: 1,
  entries: entriesFor({ scenario: 'latency', jobs: 300, pauseMs: 10, delaySeconds: 1, concurrency: 30 }),
  targets: [({ pillion: { p99 } }) => ({ goal: 'p99 under 250 ms', actual: `${digits(p99)} ms`, met: p99 < 250 })],
};
