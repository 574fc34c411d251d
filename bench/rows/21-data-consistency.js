const { PLAIN_DRAIN, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: "Drain, `dataConsistency: 'delayed'` with a replica",
  entries: {
    pillion: { ...PLAIN_DRAIN, scenario: 'drain-with-replica', workerOptions: { dataConsistency: 'delayed' } },
    sidekiq: PLAIN_DRAIN,
  },
  targets: [timesSidekiq(3)],
};
