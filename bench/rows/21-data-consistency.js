const { featureRow } = require('../harness/row-kinds');

module.exports = featureRow("Drain, `dataConsistency: 'delayed'` with a replica", {
  scenario: 'drain-with-replica',
  workerOptions: { dataConsistency: 'delayed' },
});
