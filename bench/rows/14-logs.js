const { entriesFor } = require('../harness/entries');
const { timesSidekiq } = require('../harness/targets');

module.exports = {
  title: 'Drain, concurrency 10, default logs to a file',
  entries: entriesFor({ scenario: 'drain', jobs: 150_000, concurrency: 10, jobLogs: true }, ['pillion', 'sidekiq']),
  targets: [timesSidekiq(6)],
};
