const { digits } = require('../harness/figures');

const SCHEDULE = { scenario: 'cron', contender: 'pillion', entries: 1000, concurrency: 30 };

module.exports = {
  title: 'Lateness of 1,000 cron entries with one tick',
  shown: ['p50', 'p99'],
  runs: 1,
  entries: { pillion: { ...SCHEDULE, due: true }, idle: { ...SCHEDULE, seconds: 20 } },
  targets: [
    ({ pillion: { p99 } }) => ({ goal: 'p99 under 1 s', actual: `${digits(p99)} ms`, met: p99 < 1000 }),
    ({ idle: { commands } }) => ({
      goal: 'under 20 Redis commands a second while none is due',
      actual: digits(commands),
      met: commands < 20,
    }),
  ],
};
