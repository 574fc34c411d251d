const { FAILING_DRAIN } = require('../harness/entries');
const { growthRow } = require('../harness/row-kinds');

module.exports = growthRow('the failures', FAILING_DRAIN);
