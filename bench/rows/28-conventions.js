const { PLAIN_DRAIN, SHORT_DRAIN } = require('../harness/entries');
const { timesSidekiq } = require('../harness/targets');

module.exports = {
  title: 'Drain, deduplication, a limit that is not reached and an organization †',
  entries: {
    pillion: {
      ...SHORT_DRAIN,
      scenario: 'organizations',
      measure: 'drainBeside',
      organizations: 1,
      workerOptions: { deduplicate: 'until_executed', concurrencyLimit: 1000 },
    },
    sidekiq: PLAIN_DRAIN,
  },
  targets: [timesSidekiq(3)],
};
