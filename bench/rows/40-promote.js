const { entriesFor } = require('../harness/entries');
const { timesSidekiq } = require('../harness/targets');

module.exports = {
  title: 'Move due scheduled jobs',
  entries: entriesFor({ scenario: 'promote', jobs: 100_000, concurrency: 30 }, ['pillion', 'sidekiq']),
  targets: [timesSidekiq(10)],
};
