const { produce } = require('../node/produce');
const { installed, settings } = require('../node/runtime');
const { publisherTo } = require('./events');
const { BenchWorker } = require('./worker');

const publish = settings.asEvent && publisherTo(settings.bulk);
const { withContext } = installed('pillion');

const client = {
  one: (args) => BenchWorker.performAsync(...args),
  bulk: (list) => (publish ? publish(list[0]) : BenchWorker.performBulk(list)),
  later: (seconds, args) => BenchWorker.performIn(seconds, ...args),
};

if (settings.context) withContext(settings.context, () => produce(client));
else produce(client);
