const { featureRow } = require('../harness/row-kinds');

module.exports = featureRow('Drain, a rate limit that is not reached', {
  workerOptions: { rateLimit: { limit: 1_000_000, interval: 1 } },
});
