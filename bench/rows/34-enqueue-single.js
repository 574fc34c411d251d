const { entriesFor, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Enqueue, one at a time',
  entries: entriesFor({ scenario: 'enqueue', seconds: 1 }),
  targets: [timesSidekiq(1.2)],
};
