const { SATURATED_CAP } = require('../harness/entries');
const { growthRow } = require('../harness/row-kinds');
const { linearTime } = require('../harness/targets');

module.exports = growthRow('the wait for a cap', SATURATED_CAP, [
  linearTime('holdRate', 'time to hold'),
  linearTime('rate', 'time to run'),
]);
