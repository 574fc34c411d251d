import { defineWorker, eventually, useRedis } from '../../support';
import { createProbe, limitHelpers, range } from '../limits/support';

const redis = useRedis();
const { serve, push, expectHeld, expectNoKeys } = limitHelpers(redis);
const DUE = 'pillion:limits:concurrency_limit:SpecWorker';
const STUCK = 'pillion:stuck:concurrency_limit:SpecWorker';

/** Job 0 has finished, job 1 is released to a paused queue, and the others are held. */
async function releaseIntoPausedQueue(count = 4, options = {}) {
  const probe = createProbe({ concurrencyLimit: 1 });
  const pillion = await serve([probe.Worker], options);
  await push(range(count));
  await expectHeld(pillion, count - 1);
  await redis.client.sadd('paused', 'pillion');
  probe.open();
  await expectHeld(pillion, count - 2);
  return { probe, pillion, resume: () => redis.client.srem('paused', 'pillion') };
}

/** Makes every line look as if nobody had swept it for an hour. */
const neglect = () => redis.client.zincrby(DUE, -3_600_000, 'SpecWorker');

describe('a released job that does not run', () => {
  it.each([
    ['deferred', (job) => job.defer(3600, 'spec')],
    ['skipped', (job) => job.skip('skipped')],
    ['failed', () => Promise.reject(new Error('Refused'))],
  ])('hands its turn on in its own acknowledgement when it is %s', async (_, stop) => {
    // At one sweep a second, so many would outlast the test.
    const { probe, pillion, resume } = await releaseIntoPausedQueue(200, { logJobs: false });
    pillion.serverMiddleware.prepend((job, next) => (job.payload.args[0] < 199 ? stop(job) : next()));
    await resume();
    await probe.expectStarted([0, 199]);
    await expectNoKeys();
  });

  it('hands its turn on in a process that does not know its class', async () => {
    const { pillion, resume } = await releaseIntoPausedQueue(200);
    await pillion.close();
    await resume();
    await serve([defineWorker(() => {}, { name: 'Other' })], { scheduler: false });
    await eventually(async () => expect(await redis.client.zcard('schedule')).toBe(199));
    await expectNoKeys();
  });

  it('keeps its rank when it comes back', async () => {
    const probe = createProbe({ concurrencyLimit: 1 });
    const pillion = await serve([probe.Worker], { scheduler: false });
    let defers = 1;
    pillion.serverMiddleware.prepend((job, next) =>
      job.payload.concurrency_limit_resume && defers-- > 0 ? job.defer(3600, 'spec') : next(),
    );
    await push(range(5));
    await expectHeld(pillion, 4);
    probe.finish(0);
    await probe.expectStarted([0, 2]);
    await redis.client.lpush('queue:pillion', (await redis.client.zpopmin('schedule'))[0]);
    await expectHeld(pillion, 3);
    probe.open();
    await probe.expectStarted([0, 2, 1, 3, 4]);
  });

  it('is given up when it has been deleted from its queue', async () => {
    const { probe, resume } = await releaseIntoPausedQueue();
    await redis.client.del('queue:pillion');
    await resume();
    await probe.expectStarted([0, 2, 3]);
    await expectNoKeys();
  });

  it('keeps its turn while it waits in its queue, until it has held up another queue for 30 s', async () => {
    const { probe, pillion, resume } = await releaseIntoPausedQueue(3, { queues: ['pillion', 'other'] });
    const age = () => redis.client.pexpire(STUCK, 560_000);
    const nextSweep = () => redis.client.zscore(DUE, 'SpecWorker');
    await eventually(async () => (await age()) === 1);
    const before = await nextSweep();
    await eventually(async () => (await nextSweep()) !== before);
    expect(await redis.client.llen('queue:pillion')).toBe(1);

    await probe.Worker.via(pillion).set({ queue: 'other' }).performAsync(3);
    await eventually(() => age().then(() => probe.started.includes(3)));
    await resume();
    await eventually(() => expect(probe.started.toSorted((a, b) => a - b)).toEqual(range(4)));
    await expectNoKeys();
  });

  it('stays held, and is reported, while its queue has the wrong type', async () => {
    const probe = createProbe({ concurrencyLimit: 1 });
    const pillion = await serve([probe.Worker]);
    await push([0, 1]);
    await expectHeld(pillion, 1);
    await redis.client.set('queue:pillion', 'text');
    probe.open();
    await eventually(() => pillion.errors.some(({ message }) => message.startsWith('Cannot release held jobs')));
    await redis.client.del('queue:pillion');
    await probe.expectStarted([0, 1]);
  });
});

describe('recovery', () => {
  async function leaveHeld(count) {
    const probe = createProbe({ concurrencyLimit: -1 });
    const paused = await serve([probe.Worker], { logJobs: false });
    await push(range(count));
    await expectHeld(paused, count);
    await paused.close();
    probe.open();
    return probe;
  }

  it('releases all in order when the limit has been removed', async () => {
    const probe = await leaveHeld(2000);
    await serve([probe.declaredWith({})], { logJobs: false });
    await probe.expectStarted(range(2000));
    await expectNoKeys();
  });

  it('runs in a process that serves another queue', async () => {
    const probe = await leaveHeld(3);
    await expectHeld(await serve([probe.declaredWith({ concurrencyLimit: 2 })], { queues: ['other'] }), 1);
    expect(await redis.client.llen('queue:pillion')).toBe(2);
  });

  it('returns jobs to their queue when no process has known their class for a minute', async () => {
    await leaveHeld(3);
    await neglect();
    await serve([defineWorker(() => {}, { name: 'Other', queue: 'other' })]);
    await expectNoKeys();
    expect(await redis.client.llen('queue:pillion')).toBe(3);
  });

  it('frees a slot whose claim is gone', async () => {
    await redis.client.sadd('pillion:slots:SpecWorker', 'a host:1:a:b 0:5:a queue');
    const probe = createProbe({ concurrencyLimit: 1 });
    probe.open();
    await serve([probe.Worker]);
    await push([0]);
    await probe.expectStarted([0]);
    await expectNoKeys();
  });
});

it('keeps to the higher cap, and runs every job once, when processes disagree', async () => {
  const ran = [];
  let running = 0;
  let most = 0;
  async function perform(id) {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setTimeout(resolve, 1));
    running--;
    ran.push(id);
  }
  for (const concurrencyLimit of [2, 4]) await serve([defineWorker(perform, { concurrencyLimit })], { logJobs: false });
  await push(range(500));
  await eventually(() => expect(ran.toSorted((a, b) => a - b)).toEqual(range(500)));
  expect(most).toBeLessThanOrEqual(4);
  await expectNoKeys();
});
