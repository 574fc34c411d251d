const { queueNames } = require('../harness/entries');
const { under } = require('../harness/targets');

module.exports = {
  title: 'An idle process with ten queues',
  shown: ['cpu', 'commands'],
  runs: 1,
  entries: { pillion: { scenario: 'idle', queues: queueNames(10), seconds: 15, concurrency: 30 } },
  targets: [under('cpu', 1), under('commands', 20)],
};
