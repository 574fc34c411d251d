import { Step, withContext } from 'pillion';
import cookiesLua from '../../../src/middleware/duplicate-jobs/cookies.lua';
import { renewRunning } from '../../../src/middleware/duplicate-jobs/renewal';
import { Admin } from 'pillion/admin';
import { holdKeys } from '../../../src/middleware/holds/hold';
import holdsLua from '../../../src/middleware/holds/holds.lua';
import { Script } from '../../../src/redis/script';
import { createGate, createInstance, defineWorker, eventually, useRedis } from '../../support';
import { duplicateJobs } from './support';

const redis = useRedis();
const { setUp, cookies, noCookies, queued, lifetime } = duplicateJobs(redis);
const STRATEGIES = ['until_executing', 'until_executed'];
const DAY = 24 * 3600;

const fail = () => Promise.reject(new Error('boom'));
const lastsAbout = (seconds) => eventually(async () => expect(await lifetime()).toBeCloseTo(seconds, -2));
const runLua = (module, call) =>
  new Script({ name: 'spec', source: `require('${module.name}').${call}`, requires: [module] }).run(redis.client, []);

it.each([
  ['until_executing', true],
  ['until_executed', false],
])('%s accepts a duplicate of a running job: %s', async (strategy, isAccepted) => {
  const gate = createGate();
  const { pillion, jobs, ended } = setUp(strategy, () => gate.opened);
  await jobs.performAsync(1);
  await pillion.start();
  await ended('start');
  expect((await jobs.performAsync(1)) !== null).toBe(isAccepted);
  gate.open();
  await ended('done', isAccepted ? 2 : 1);
  await noCookies();
});

it.each(STRATEGIES)("%s: a job with no cookie, a foreign one or another job's releases nothing", async (strategy) => {
  const { pillion, jobs, ended } = setUp({ strategy, includingScheduled: true });
  await jobs.performIn(3600, 1);
  await redis.client.set('resque:gitlab:duplicate:x', '{"jid":"b"}');
  const strangers = [
    { jid: 'a' },
    { jid: 'b', idempotency_key: 'resque:gitlab:duplicate:x' },
    { jid: 'c', idempotency_key: (await cookies())[0] },
  ].map((fields) => JSON.stringify({ class: 'SpecWorker', args: [1], ...fields }));
  await redis.client.lpush('queue:pillion', strangers);
  const server = await pillion.start();
  await ended('done', 3);
  await server.stop();
  expect(await jobs.performAsync(1)).toBeNull();
  expect(await redis.client.exists('resque:gitlab:duplicate:x')).toBe(1);
});

it("leaves another job's cookie as it is while it runs, and takes one that has expired", async () => {
  const gate = createGate();
  const { pillion, jobs, ended } = setUp({ strategy: 'until_executed', includingScheduled: true }, () => gate.opened);
  await jobs.performIn(3600, 1);
  const [key] = await cookies();
  const before = await redis.client.hgetall(key);
  const run = (jid) =>
    redis.client.lpush('queue:pillion', JSON.stringify({ class: 'SpecWorker', args: [1], jid, idempotency_key: key }));
  await pillion.start();
  await run('stranger');
  await ended('start');
  expect(await redis.client.hgetall(key)).toEqual(before);
  expect(await lifetime()).toBeCloseTo(3600 + 600, -2);

  await redis.client.del(key);
  await run('heir');
  await ended('start', 2);
  expect(await lifetime()).toBeCloseTo(DAY + 600, -2);
  gate.open();
  await noCookies();
});

it.each(STRATEGIES)('%s: frees the cookie at the end, if a failover has undone the admission', async (strategy) => {
  const gate = createGate();
  const { pillion, jobs, ended } = setUp(strategy, () => gate.opened);
  await jobs.performAsync(1);
  const [key] = await cookies();
  const beforeAdmission = await redis.client.dumpBuffer(key);
  await pillion.start();
  await ended('start');

  const [inFlight] = await redis.client.keys('pillion:inflight:*');
  await redis.client.hdel(inFlight, '+0:0:pillion');
  await redis.client.restore(key, 600_000, beforeAdmission, 'REPLACE');
  gate.open();
  await noCookies();
  expect(await jobs.performAsync(1)).not.toBeNull();
});

it("extends the cookie by a retry's delay, and runs the retry", async () => {
  const perform = jest.fn().mockImplementationOnce(fail);
  const { pillion, jobs, ended } = setUp('until_executed', perform, { retryIn: () => 3600 });
  await jobs.performAsync(1);
  await pillion.start();
  await eventually(async () => (await redis.client.zcard('retry')) === 1);
  expect(await lifetime()).toBeCloseTo(3600 + 600, -2);
  expect(await jobs.performAsync(1)).toBeNull();

  const [retry] = await redis.client.zpopmin('retry');
  await redis.client.lpush('queue:pillion', retry);
  await ended('done');
  await noCookies();
});

it('takes no new until_executing cookie for a retry', async () => {
  const { pillion, jobs } = setUp('until_executing', fail);
  await jobs.performAsync(1);
  await pillion.start();
  await eventually(async () => (await redis.client.zcard('retry')) === 1);
  expect(await cookies()).toEqual([]);
});

describe.each(STRATEGIES)('%s', (strategy) => {
  it.each([
    ['dies', { retry: 0 }],
    ['is discarded', { retry: false }],
  ])('frees the cookie of a job that %s', async (_, options) => {
    const { pillion, jobs, ended } = setUp(strategy, fail, options);
    await jobs.performAsync(1);
    await pillion.start();
    await ended('fail');
    await noCookies();
    expect(await jobs.performAsync(1)).not.toBeNull();
  });

  it('frees the cookie of a job that is skipped or killed before the middleware', async () => {
    const { pillion, jobs, ended } = setUp(strategy);
    pillion.serverMiddleware.prepend((job) => job.skip('skipped'));
    await jobs.performAsync(1);
    await pillion.push({ class: 'SpecWorker', args: [2], pillion_crashes: 3 });
    expect(await cookies()).toHaveLength(2);
    await pillion.start();
    await Promise.all([ended('skipped'), ended('fail')]);
    await noCookies();
  });

  it('extends the cookie of a job that is deferred, and takes it again if it has expired', async () => {
    const { pillion, jobs } = setUp(strategy);
    pillion.serverMiddleware.prepend((job) => job.defer(3600, 'spec'));
    await jobs.performAsync(1);
    await redis.client.del(await cookies());
    await pillion.start();
    await lastsAbout(3600 + 600);
    expect(await jobs.performAsync(1)).toBeNull();
  });

  it('is kept by a process that does not know the class, and freed by one that does not deduplicate it', async () => {
    await setUp(strategy).jobs.performAsync(1);
    await redis.client.expire((await cookies())[0], 100);
    const stranger = await createInstance({ redis: redis.url, workers: [], queues: ['pillion'] }).start();
    await lastsAbout(605);
    await stranger.stop();
    expect(await redis.client.zcard('schedule')).toBe(1);

    await redis.client.zadd('schedule', 0, (await redis.client.zpopmin('schedule'))[0]);
    await createInstance({ redis: redis.url, workers: [defineWorker(() => {})] }).start();
    await noCookies();
  });
});

it('keeps the cookie of a running job past its TTL, renews it, and shortens it when the job is put back', async () => {
  const { pillion, jobs, ended } = setUp({ strategy: 'until_executed', ttl: 100 }, function (this: any) {
    return new Promise((resolve) => this.signal.addEventListener('abort', resolve));
  });
  await jobs.performAsync(1);
  const server = await pillion.start();
  await ended('start');
  expect(await lifetime()).toBeCloseTo(DAY + 100, -2);
  await redis.client.expire((await cookies())[0], 1000);
  await renewRunning(server);
  expect(await lifetime()).toBeCloseTo(DAY + 100, -2);
  await server.stop();
  expect(await lifetime()).toBeCloseTo(100, -2);
});

it('frees a cookie from its payload, only for its owner', async () => {
  await setUp('until_executed').jobs.performAsync(1);
  const [job] = await queued();
  const free = (payload) => runLua(cookiesLua, `removed([=[${payload}]=])`);
  for (const other of [JSON.stringify({ ...job, jid: 'other' }), 'null', `"${job.idempotency_key}`]) await free(other);
  expect(await cookies()).toHaveLength(1);
  await free(JSON.stringify(job));
  expect(await cookies()).toEqual([]);
});

describe.each(['maintenance', 'rate_limit'] as const)('a job in a %s hold', (kind) => {
  const hold = { kind, name: 'Elsewhere' };

  async function held() {
    const parts = setUp({ strategy: 'until_executing', ttl: 100 });
    // Without the features that would release it.
    const { serverMiddleware } = parts.pillion;
    for (const name of serverMiddleware.names) if (name !== 'DuplicateJobs') serverMiddleware.remove(name);
    serverMiddleware.prepend((job) => job.hold(new Step(holdsLua, 'add', [hold.kind, hold.name]), 'held'));
    await parts.jobs.performAsync(1);
    const server = await parts.pillion.start();
    await parts.ended('held');
    await server.stop();
    return parts;
  }

  it('absorbs duplicates for a day at a time, renewed by any process', async () => {
    const { pillion, jobs } = await held();
    expect(await lifetime()).toBeCloseTo(DAY + 100, -2);
    expect(await jobs.performAsync(1)).toBeNull();
    await redis.client.expire((await cookies())[0], 1000);
    await pillion.start();
    await lastsAbout(DAY + 100);
  });

  it('has its own TTL again once it is released', async () => {
    await held();
    await runLua(holdsLua, `release('${kind}', 'Elsewhere', 1, {})`);
    expect(await queued()).toHaveLength(1);
    expect(await lifetime()).toBeCloseTo(100, -2);
  });

  it('frees its cookie when it is deleted', async () => {
    const { pillion } = await held();
    await new Admin(pillion).jobs.delete({ in: 'held' });
    expect(await cookies()).toEqual([]);
  });

  it('absorbs nothing once its hold has been deleted by hand', async () => {
    const { jobs } = await held();
    await redis.client.del(holdKeys.jobs(hold));
    expect(await jobs.performAsync(1)).not.toBeNull();
  });
});

it.each(STRATEGIES)('%s: jobs behind a concurrency limit absorb duplicates, and all run once', async (strategy) => {
  const gate = createGate();
  const ran = [];
  const perform = (n) => gate.opened.then(() => ran.push(n));
  const { pillion, jobs } = setUp(strategy, perform, { concurrencyLimit: 1 });
  await jobs.performBulk([[0], [1], [2], [3]]);
  await pillion.start();
  const line = holdKeys.jobs({ kind: 'concurrency_limit', name: 'SpecWorker' });
  await eventually(async () => (await redis.client.zcard(line)) === 3);
  expect(await jobs.performBulk([[1], [2], [3]])).toEqual([null, null, null]);
  gate.open();
  await eventually(() => expect(ran).toEqual([0, 1, 2, 3]));
  await noCookies();
});

describe('rescheduleOnce', () => {
  const RESCHEDULE = { strategy: 'until_executed', rescheduleOnce: true };

  it.each([
    ['succeeds', () => {}],
    ['dies', fail],
  ])('runs once more for the triggers that arrive during a run that %s', async (_, end) => {
    const gate = createGate();
    const runs = [];
    const perform = function (this: any) {
      return runs.push(this.job.payload) === 1 && gate.opened.then(end);
    };
    const { pillion, jobs, ended } = setUp(RESCHEDULE, perform, { retry: 0 });
    const id = 2n ** 63n + 1n;
    const jid = await jobs.performAsync(id);
    await pillion.start();
    await ended('start');
    for (const user of ['ada', 'bo']) expect(await withContext({ user }, () => jobs.performAsync(id))).toBeNull();
    gate.open();
    await noCookies();
    expect(runs).toMatchObject([{ jid }, { args: [id], rescheduled_once: true, 'meta.user': 'bo' }]);
    expect(runs[1].jid).not.toBe(jid);
    expect(await queued()).toEqual([]);
  });

  it('runs again for a trigger during the second run, and not for one that arrived before a run or its retry', async () => {
    let runs = 0;
    const perform = async () => {
      if (++runs <= 3) await jobs.performAsync(1);
      if (runs === 3) throw new Error('boom');
    };
    const { pillion, jobs } = setUp(RESCHEDULE, perform, { retryIn: () => 0.01 });
    await jobs.performBulk([[1], [1]]);
    await pillion.start();
    await noCookies();
    expect(runs).toBe(4);
  });
});
