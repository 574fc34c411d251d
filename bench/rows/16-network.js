const { PLAIN_DRAIN, entriesFor } = require('../harness/entries');
const { timesSidekiq } = require('../harness/targets');

module.exports = {
  title: 'Drain, about 1 ms of added latency',
  entries: entriesFor({ ...PLAIN_DRAIN, jobs: 150_000, addedLatencyMs: 1 }, ['pillion', 'sidekiq', 'bullmq']),
  targets: [timesSidekiq(8)],
};
