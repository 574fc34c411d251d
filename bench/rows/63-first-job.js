const { START_UP, entriesFor } = require('../harness/entries');
const { under } = require('../harness/targets');

module.exports = {
  title: 'Command line to first job',
  shown: ['firstJob'],
  entries: entriesFor(START_UP, ['pillion', 'sidekiq']),
  targets: [under('firstJob', 500)],
};
