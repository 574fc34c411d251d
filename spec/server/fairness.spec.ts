import { createInstance, defineWorker, eventually, useRedis } from '../support';

const redis = useRedis();

/** Its jobs block the event loop for longer than the rest of their batch may wait, until `isOver` says to stop. */
async function runBlockingJobs(options, backlogs, isOver) {
  const ran = [];
  const Worker = defineWorker(function () {
    if (isOver(ran)) return;
    ran.push(this.job.queue);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 105);
  });
  const pillion = createInstance({ redis: redis.url, workers: [Worker], logJobs: false, ...options });
  for (const [queue, size] of Object.entries(backlogs)) {
    await Worker.via(pillion).set({ queue }).performBulk(Array(size).fill([]));
  }
  await pillion.start();
  await eventually(() => isOver(ran));
  return ran;
}

it('starves no weighted queue while only the first job of each batch gets to start', async () => {
  const ran = await runBlockingJobs(
    {
      queues: [
        ['a', 1],
        ['b', 1],
      ],
      concurrency: 10,
    },
    { a: 100, b: 100 },
    (ran) => new Set(ran).size === 2 || ran.length === 40,
  );
  expect(new Set(ran)).toEqual(new Set(['a', 'b']));
});

it('lets capsules take turns at the event loop', async () => {
  const ran = await runBlockingJobs(
    { concurrency: 5, capsules: { urgent: { queues: ['urgent'], concurrency: 5 } } },
    { pillion: 100, urgent: 100 },
    (ran) => ran.length === 8,
  );
  expect(ran.filter((queue) => queue === 'urgent').length).toBeGreaterThanOrEqual(3);
  expect(ran.filter((queue) => queue === 'pillion').length).toBeGreaterThanOrEqual(3);
});
