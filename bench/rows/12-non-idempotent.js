const { PLAIN_DRAIN, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Drain, `idempotent: false`',
  entries: { pillion: { ...PLAIN_DRAIN, workerOptions: { idempotent: false } }, sidekiq: PLAIN_DRAIN },
  targets: [timesSidekiq(4)],
};
