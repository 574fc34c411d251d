const { SATURATED_CAP } = require('../harness/entries');
const { digits } = require('../harness/figures');
const { growthRow } = require('../harness/row-kinds');
const { linearTime } = require('../harness/targets');

// Both runs time the same number of jobs through the cap.
const sampleTime = ({ pillion, tenth }) => ({ actual: `${digits(tenth.rate / pillion.rate)}x the time per job run` });

module.exports = growthRow('the wait for a cap', SATURATED_CAP, [linearTime('holdRate', 'time to hold'), sampleTime]);
