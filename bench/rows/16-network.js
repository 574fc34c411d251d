const { PLAIN_DRAIN, entriesFor, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Drain, about 1 ms of added latency',
  entries: entriesFor({ ...PLAIN_DRAIN, jobs: 150_000, addedLatencyMs: 1 }, ['pillion', 'sidekiq', 'bullmq']),
  targets: [timesSidekiq(8)],
};
