const { produce } = require('../node/produce');
const { installed, settings } = require('../node/runtime');
const { publisherTo } = require('./events');
const { BenchWorker } = require('./worker');

const publish = settings.asEvent && publisherTo(settings.bulk);
const { withContext } = installed('pillion');

let bulks = 0;

/** With `settings.organizations`, the bulks belong to that many in turn. */
function performBulk(list) {
  if (!settings.organizations) return BenchWorker.performBulk(list);
  const organizationId = 1 + (bulks++ % settings.organizations);
  return withContext({ organizationId }, () => BenchWorker.performBulk(list));
}

produce({
  one: (args) => BenchWorker.performAsync(...args),
  bulk: (list) => (publish ? publish(list[0]) : performBulk(list)),
  later: (seconds, args) => BenchWorker.performIn(seconds, ...args),
});
