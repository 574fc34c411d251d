const { PLAIN_DRAIN, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Drain, a concurrency limit that is not reached',
  entries: { pillion: { ...PLAIN_DRAIN, workerOptions: { concurrencyLimit: 1000 } }, sidekiq: PLAIN_DRAIN },
  targets: [timesSidekiq(3)],
};
