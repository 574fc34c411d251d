const { START_UP, entriesFor } = require('../harness/entries');
const { under } = require('../harness/targets');

module.exports = {
  title: 'Import and first enqueue',
  shown: ['firstEnqueue'],
  entries: entriesFor(START_UP, ['pillion', 'sidekiq']),
  targets: [under('firstEnqueue', 150)],
};
