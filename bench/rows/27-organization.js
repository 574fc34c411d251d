const { featureRow } = require('../harness/row-kinds');

module.exports = featureRow('Drain, 10 organizations, while 1,000 others are in maintenance', {
  scenario: 'organizations',
  measure: 'drainBeside',
  organizations: 10,
});
