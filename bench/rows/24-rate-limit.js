const { PLAIN_DRAIN, timesSidekiq } = require('../harness/entries');

module.exports = {
  title: 'Drain, a rate limit that is not reached',
  entries: {
    pillion: { ...PLAIN_DRAIN, workerOptions: { rateLimit: { limit: 1_000_000, interval: 1 } } },
    sidekiq: PLAIN_DRAIN,
  },
  targets: [timesSidekiq(3)],
};
