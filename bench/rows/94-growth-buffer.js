const { RELEASE } = require('../harness/entries');
const { growthRow } = require('../harness/row-kinds');
const { linearTime } = require('../harness/targets');

module.exports = growthRow('the maintenance buffer', RELEASE, [
  linearTime('holdRate', 'time to hold'),
  linearTime('rate', 'time to release'),
]);
