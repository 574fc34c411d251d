const { produce } = require('../node/produce');
const { settings } = require('../node/runtime');
const { publisherTo } = require('./events');
const { BenchWorker } = require('./worker');

const publish = settings.asEvent && publisherTo(settings.bulk);

produce({
  one: (args) => BenchWorker.performAsync(...args),
  bulk: (list) => (publish ? publish(list[0]) : BenchWorker.performBulk(list)),
  later: (seconds, args) => BenchWorker.performIn(seconds, ...args),
});
