const { LONG_DRAIN } = require('../harness/entries');
const { growthRow } = require('../harness/row-kinds');

module.exports = growthRow('the queue', LONG_DRAIN);
