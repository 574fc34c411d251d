const { PLAIN_DRAIN, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Drain, deduplication, a limit that is not reached and an organization',
  entries: {
    pillion: {
      ...PLAIN_DRAIN,
      scenario: 'organizations',
      measure: 'drainBeside',
      organizations: 1,
      workerOptions: { deduplicate: 'until_executed', concurrencyLimit: 1000 },
    },
    sidekiq: PLAIN_DRAIN,
  },
  targets: [timesSidekiq(3)],
};
