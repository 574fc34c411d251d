const { under } = require('../harness/targets');

module.exports = {
  title: 'An idle process with 1,000 cron entries',
  shown: ['cpu', 'commands'],
  runs: 1,
  entries: { pillion: { scenario: 'cron', entries: 1000, seconds: 10, concurrency: 30 } },
  targets: [under('cpu', 1), under('commands', 20)],
};
