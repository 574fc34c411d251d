const { FAILING_DRAIN } = require('../harness/entries');
const { loadRow } = require('../harness/row-kinds');

module.exports = loadRow('Drain, every job failing', FAILING_DRAIN, 20_000);
