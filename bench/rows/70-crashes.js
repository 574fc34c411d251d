const { entriesFor } = require('../harness/entries');

module.exports = {
  title: 'Jobs lost to five `kill -9`, of 600',
  shown: ['lost', 'repeated'],
  runs: 1,
  entries: entriesFor({ scenario: 'crashes', jobs: 600, jobMs: 100, concurrency: 10, kills: 5 }, [
    'pillion',
    'sidekiq',
  ]),
  targets: [({ pillion: { lost } }) => ({ goal: 'none lost', actual: String(lost), met: lost === 0 })],
};
