const { PLAIN_DRAIN, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Release a million jobs from 1,000 buffers (Sidekiq: a plain drain)',
  entries: {
    pillion: { ...PLAIN_DRAIN, scenario: 'organizations', measure: 'release', organizations: 1000, jobs: 1_000_000 },
    sidekiq: PLAIN_DRAIN,
  },
  targets: [timesSidekiq(4)],
};
