const { PLAIN_DRAIN, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: "Drain, `deduplicate: 'until_executed'`",
  entries: { pillion: { ...PLAIN_DRAIN, workerOptions: { deduplicate: 'until_executed' } }, sidekiq: PLAIN_DRAIN },
  targets: [timesSidekiq(3)],
};
