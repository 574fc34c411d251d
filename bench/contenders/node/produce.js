// The ways to enqueue, by the name in `settings.mode`. ../sidekiq/producer.rb has the same ones.
const { randomBytes } = require('node:crypto');
const { setTimeout: sleep } = require('node:timers/promises');
const { clock, loadedAt, report, settings } = require('./runtime');

const FILL_BULK = 1000;
const WARM_UP_SECONDS = 0.5;

const text = settings.textBytes ? randomBytes(settings.textBytes / 2).toString('hex') : 'a string';
const argsOf = (index) => [text, index, { a: 1, b: 'two' }];
const argsFrom = (first, length) => Array.from({ length }, (_, offset) => argsOf(first + offset));

async function floodFor(client, seconds) {
  const { bulk, callers = 1 } = settings;
  const began = performance.now();
  let jobs = 0;
  async function call() {
    while (performance.now() - began < seconds * 1000) {
      await (bulk ? client.bulk(argsFrom(jobs, bulk)) : client.one(argsOf(jobs)));
      jobs += bulk ?? 1;
    }
  }
  await Promise.all(Array.from({ length: callers }, call));
  return { jobs, milliseconds: performance.now() - began };
}

const MODES = {
  async fill(client) {
    const { jobs, delaySeconds } = settings;
    for (let first = 0; first < jobs; first += FILL_BULK) {
      const list = argsFrom(first, Math.min(FILL_BULK, jobs - first));
      await (delaySeconds ? Promise.all(list.map((args) => client.later(delaySeconds, args))) : client.bulk(list));
    }
  },

  async first(client) {
    await client.one(argsOf(0));
    return clock() - loadedAt;
  },

  async burst(client) {
    await MODES.fill(client);
    await client.bulk(Array.from({ length: settings.slowJobs }, (_, index) => [text, index, { due: clock() }]));
  },

  async flood(client) {
    const warmUp = await floodFor(client, WARM_UP_SECONDS);
    return { warmUpJobs: warmUp.jobs, ...(await floodFor(client, settings.seconds)) };
  },

  async trickle(client) {
    const { jobs, pauseMs, delaySeconds = 0 } = settings;
    for (let index = 0; index < jobs; index++) {
      const args = ['a string', index, { due: clock() + delaySeconds * 1000 }];
      await (delaySeconds ? client.later(delaySeconds, args) : client.one(args));
      await sleep(pauseMs);
    }
  },
};

/** `client` has `one(args)`, `bulk(listOfArgs)` and `later(seconds, args)`, each resolving once Redis has the jobs. */
function produce(client) {
  void MODES[settings.mode](client).then((result) => report('produced', result));
}

module.exports = { produce };
