import { createInstance, defineWorker, eventually, useRedis } from '../support';

const redis = useRedis();

async function stall() {
  await Promise.resolve();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
}

const Cruncher = defineWorker(stall, { name: 'Cruncher', workerResources: 'cpu_bound' });
const Undeclared = defineWorker(stall, { name: 'Undeclared' });
const workers = [Cruncher, Undeclared];

/** Runs the jobs one after another, and gives the warnings of a stall. */
async function warningsAfter(classes, options = {}) {
  const pillion = createInstance({ redis: redis.url, workers, concurrency: 1, ...options });
  for (const each of classes) await each.via(pillion).performAsync();
  await pillion.start();
  await eventually(() => pillion.logs.filter((line) => line.job_status === 'done').length === classes.length);
  // Timers fire in order, so the middleware's has fired by then.
  await new Promise((resolve) => setTimeout(resolve, 150));
  return pillion.logs.filter((line) => line.stall_s).map(({ message }) => message);
}

test('a cpu_bound worker that stalls a shared process is named once, with the rule that isolates it', async () => {
  expect(await warningsAfter([Undeclared, Cruncher, Cruncher])).toEqual([
    expect.stringMatching(
      /worker Cruncher ran.*\['worker_resources=cpu_bound', 'cpu_bound'\].*pillion cluster cpu_bound pillion$/,
    ),
  ]);
});

test('following the advice ends the warning', async () => {
  const isolated = { routingRules: [['worker_resources=cpu_bound', 'cpu_bound']], queues: ['cpu_bound'] };
  expect(await warningsAfter([Cruncher], isolated)).toEqual([]);
});

test("it is no part of other workers' jobs", () => {
  const pillion = createInstance({ redis: redis.url });
  const isWatched = (each) =>
    pillion.serverMiddleware.observersOf(each.via(pillion).worker).some(({ name }) => name === 'StallWarning');
  expect(workers.map(isWatched)).toEqual([true, false]);
});
