const { PLAIN_DRAIN } = require('../harness/entries');

module.exports = {
  title: 'Drain through a concurrency limit of 3',
  entries: { pillion: { ...PLAIN_DRAIN, jobs: 50_000, workerOptions: { concurrencyLimit: 3 } } },
  targets: [],
};
