const { RELEASE } = require('../harness/entries');
const { featureRow } = require('../harness/row-kinds');

module.exports = {
  ...featureRow('Release the buffers of 1,000 organizations', { ...RELEASE, organizations: 1000, jobs: 200_000 }),
  shown: ['rate', 'holdRate'],
};
