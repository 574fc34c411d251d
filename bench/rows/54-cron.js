module.exports = {
  title: 'Lateness of 1,000 cron entries with one tick',
  shown: ['p50', 'p99'],
  runs: 1,
  entries: { pillion: { scenario: 'cron', entries: 1000, due: true, concurrency: 30 } },
  targets: [],
};
