const { produce } = require('../node/produce');
const { BenchWorker } = require('./worker');

produce({
  one: (args) => BenchWorker.performAsync(...args),
  bulk: (list) => BenchWorker.performBulk(list),
  later: (seconds, args) => BenchWorker.performIn(seconds, ...args),
});
