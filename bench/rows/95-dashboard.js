const { digits } = require('../harness/figures');

module.exports = {
  title: 'Dashboard pages, with a million jobs queued and a million scheduled',
  shown: ['p50', 'slowest'],
  runs: 1,
  entries: { pillion: { scenario: 'dashboard', jobs: 1_000_000 } },
  targets: [
    ({ pillion: { slowest } }) => ({
      goal: 'every page under 1 s',
      actual: `${digits(slowest)} ms`,
      met: slowest < 1000,
    }),
  ],
};
