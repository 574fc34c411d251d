const { PLAIN_DRAIN, entriesFor, timesBestNodePeer, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Drain, concurrency 30, job logs off',
  entries: entriesFor(PLAIN_DRAIN),
  targets: [timesSidekiq(10), timesBestNodePeer(6)],
};
