const { entriesFor } = require('../harness/entries');
const { timesSidekiq } = require('../harness/targets');

module.exports = {
  title: 'Enqueue, one at a time',
  entries: entriesFor({ scenario: 'enqueue', seconds: 1 }),
  targets: [timesSidekiq(1.2)],
};
