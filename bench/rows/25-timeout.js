const { PLAIN_DRAIN, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Drain, with a timeout',
  entries: { pillion: { ...PLAIN_DRAIN, workerOptions: { timeout: 60 } }, sidekiq: PLAIN_DRAIN },
  targets: [timesSidekiq(3)],
};
