const { produce } = require('../node/produce');
const { installed, settings } = require('../node/runtime');
const { publisherTo } = require('./events');
const { workers } = require('./worker');

const publish = settings.asEvent && publisherTo(settings.bulk);
const { withContext } = installed('pillion');
const { organizations, queues } = settings;

// Jobs take turns among the queues or the classes, and among the organizations.
const enqueuers = queues?.map((queue) => workers[0].set({ queue })) ?? workers;
const takeTurns = enqueuers.length > 1 || organizations > 1;

function enqueue(index, call) {
  const enqueuer = enqueuers[index % enqueuers.length];
  if (!organizations) return call(enqueuer);
  return withContext({ organizationId: 1 + (index % organizations) }, () => call(enqueuer));
}

const one = (args) => enqueue(args[1], (enqueuer) => enqueuer.performAsync(...args));

function bulk(list) {
  if (publish) return publish(list[0]);
  return takeTurns ? Promise.all(list.map(one)) : enqueue(0, (enqueuer) => enqueuer.performBulk(list));
}

const client = { one, bulk, later: (seconds, args) => workers[0].performIn(seconds, ...args) };

if (settings.context) withContext(settings.context, () => produce(client));
else produce(client);
