const { featureRow } = require('../harness/row-kinds');

module.exports = featureRow('Drain, 10,000 limit keys with five jobs and a cap of 1 each', {
  jobs: 50_000,
  jobsPerLimitKey: 5,
});
