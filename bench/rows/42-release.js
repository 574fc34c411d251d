const { PLAIN_DRAIN, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Release a maintenance buffer (Sidekiq: a plain drain)',
  entries: {
    pillion: { ...PLAIN_DRAIN, scenario: 'organizations', measure: 'release', organizations: 1 },
    sidekiq: PLAIN_DRAIN,
  },
  targets: [timesSidekiq(4)],
};
