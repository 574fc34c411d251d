const { PLAIN_DRAIN, RELEASE } = require('../harness/entries');
const { timesSidekiq } = require('../harness/targets');

module.exports = {
  title: 'Release a maintenance buffer of a million jobs †',
  shown: ['rate', 'holdRate'],
  entries: { pillion: RELEASE, sidekiq: PLAIN_DRAIN },
  targets: [timesSidekiq(4)],
};
