const { PLAIN_DRAIN } = require('../harness/entries');
const { timesSidekiq } = require('../harness/targets');

const settings = { ...PLAIN_DRAIN, jobs: 150_000, addedLatencyMs: 1 };

module.exports = {
  title: 'Drain, about 1 ms of added latency',
  entries: { pillion: settings, sidekiq: settings, bullmq: { ...settings, jobs: 40_000 } },
  targets: [timesSidekiq(8)],
};
