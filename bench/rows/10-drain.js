const { PLAIN_DRAIN, entriesFor } = require('../harness/entries');
const { timesBestNodePeer, timesSidekiq } = require('../harness/targets');

module.exports = {
  title: 'Drain, concurrency 30, job logs off',
  entries: entriesFor(PLAIN_DRAIN),
  targets: [timesSidekiq(10), timesBestNodePeer(6)],
};
