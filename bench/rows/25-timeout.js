const { featureRow } = require('../harness/row-kinds');

module.exports = featureRow('Drain, with a timeout', { workerOptions: { timeout: 60 } });
