const { entriesFor } = require('../harness/entries');
const { timesSidekiq } = require('../harness/targets');

const settings = { scenario: 'enqueue', seconds: 1, callers: 50 };

module.exports = {
  title: 'Enqueue, 50 callers (Sidekiq: 5 threads)',
  // Ruby runs one thread at a time, so more threads only add contention.
  entries: { ...entriesFor(settings), sidekiq: { ...settings, callers: 5 } },
  targets: [timesSidekiq(8)],
};
