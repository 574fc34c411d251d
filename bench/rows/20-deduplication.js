const { featureRow } = require('../harness/row-kinds');

module.exports = featureRow("Drain, `deduplicate: 'until_executed'`", {
  workerOptions: { deduplicate: 'until_executed' },
});
