const { PLAIN_DRAIN, SHORT_DRAIN } = require('../harness/entries');
const { timesSidekiq } = require('../harness/targets');

module.exports = {
  title: 'Drain, `idempotent: false`',
  entries: { pillion: { ...SHORT_DRAIN, workerOptions: { idempotent: false } }, sidekiq: PLAIN_DRAIN },
  targets: [timesSidekiq(4)],
};
