const { entriesFor } = require('../harness/entries');
const { timesSidekiq } = require('../harness/targets');

module.exports = {
  title: 'Enqueue in bulks of 1,000',
  entries: entriesFor({ scenario: 'enqueue', seconds: 1, bulk: 1000 }),
  targets: [timesSidekiq(2)],
};
