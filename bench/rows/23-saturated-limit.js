const { SATURATED_CAP } = require('../harness/entries');
const { featureRow } = require('../harness/row-kinds');

module.exports = {
  ...featureRow('A saturated cap of 3, with a million jobs waiting', SATURATED_CAP),
  shown: ['rate', 'holdRate'],
};
