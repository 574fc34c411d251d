const { featureRow } = require('../harness/row-kinds');

module.exports = featureRow('Drain, a concurrency limit that is not reached', {
  workerOptions: { concurrencyLimit: 1000 },
});
