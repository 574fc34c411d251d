const { PLAIN_DRAIN, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Drain with an organization, while 1,000 others are in maintenance',
  entries: {
    pillion: { ...PLAIN_DRAIN, scenario: 'organizations', measure: 'drainBeside', organizations: 10 },
    sidekiq: PLAIN_DRAIN,
  },
  targets: [timesSidekiq(3)],
};
