import * as fc from 'fast-check';
import { Step } from '../../src';
import { Script } from '../../src/redis/script';
import claimsLua from '../../src/server/fetching/claims.lua';
import { toRuns } from '../../src/server/fetching/runs';
import { nextTurn } from '../../src/support/promises';
import { createGate, createInstance, defineWorker, eventually, fuzzed, startProxy, useRedis } from '../support';

const redis = useRedis();
const range = (length) => Array.from({ length }, (_, n) => n);
const leftovers = async () => (await redis.client.keys('pillion:*')).filter((key) => !/receipt|waits/.test(key));

it('gives each claim of a run its own arguments and payload', async () => {
  const source = `local function record(name)
    return function(job, ...) redis.call('RPUSH', 'calls', cjson.encode({ job.claim, job.queue, job.payload(), name, ... })) end
  end
  return { a = record('a'), b = record('b') }`;
  const recorder = { name: 'recorder', source };
  const script = new Script({
    name: 'spec',
    source: `return #require('${claimsLua.name}').acknowledge('lease', cjson.decode(ARGV[1]))`,
    requires: [claimsLua, recorder],
  });
  const argument = fc.constantFrom(0, 1.5, '', '0', 'é"', 2n ** 64n);
  const step = fc.tuple(fc.constantFrom('a', 'a', 'a', 'b'), fc.array(argument, { maxLength: 2 }));
  const commit = fc.record({
    steps: fc.array(step, { minLength: 1, maxLength: 2 }),
    moves: fc.constantFrom(undefined, undefined, true),
    payload: fc.constantFrom(undefined, undefined, 'x', 'y'),
  });

  const property = fc.property(fc.array(commit, { minLength: 1, maxLength: 60, size: 'max' }), async (drawn) => {
    // Sorted, so that many neighbours are alike.
    const shape = ({ steps }) => steps.map(([name, args]) => name + args.length).join();
    const commits = drawn
      .toSorted((one, other) => shape(one).localeCompare(shape(other)))
      .map(({ steps, ...rest }, n) => ({
        ...rest,
        claim: `0:${n}:q:${n % 3}`,
        steps: steps.map(([name, args]) => new Step(recorder, name, args)),
      }));
    await redis.client.del('calls');
    await redis.client.hset('pillion:inflight:lease', ...commits.flatMap(({ claim }, n) => [claim, `claimed ${n}`]));

    expect(await script.run(redis.client, [JSON.stringify(toRuns(commits))])).toBe(0);
    const expected = commits.flatMap(({ claim, steps, payload }, n) =>
      steps.map((each) => [claim, `q:${n % 3}`, payload ?? `claimed ${n}`, ...each.toJSON().slice(1)]),
    );
    expect((await redis.client.lrange('calls', 0, -1)).map((json) => JSON.parse(json))).toEqual(expected);
    expect(await redis.client.exists('pillion:inflight:lease')).toBe(0);
  });
  await fc.assert(property, fuzzed(1, 200));
});

describe.each([
  ['admissions', { deduplicate: 'until_executed', concurrencyLimit: 1000 }],
  ['acknowledgements', { idempotent: false }],
])('while slots wait for %s, and two exchanges are under way', (_name, workerOptions) => {
  const JOBS = 3000;

  /** Drains a backlog through a slow link, with `disturb` called now and then from a job. */
  async function expectEachJobOnce(disturb) {
    const proxy = await startProxy(redis.port);
    const ran = [];
    const Worker = defineWorker((n) => ran.push(n) % 701 === 0 && void disturb(proxy), workerOptions);
    const pillion = createInstance({ redis: proxy.url, workers: [Worker], logJobs: false, concurrency: 30 });
    await Worker.via(pillion).performBulk(range(JOBS).map((n) => [n]));
    proxy.delay(1);
    await pillion.start();
    await eventually(() => ran.length >= JOBS);
    await pillion.close();
    expect(ran.toSorted((a, b) => a - b)).toEqual(range(JOBS));
    expect(await leftovers()).toEqual([]);
  }

  it('runs each job once if the connection is cut', () => expectEachJobOnce((proxy) => proxy.drop()));

  it('runs each job once if the replies are lost', () =>
    expectEachJobOnce((proxy) => proxy.swallowReply((request) => request.includes('"follows"'))));

  it('runs each job once if Redis forgets its scripts', () => expectEachJobOnce(() => redis.client.script('FLUSH')));
});

it('lets no job pass one whose refusal is still on its way back', async () => {
  const proxy = await startProxy(redis.port);
  const [firstEnds, secondAsks, thirdAsks] = range(3).map(createGate);
  const ran = [];
  const Worker = defineWorker((n) => (ran.push(n), n === 0 && firstEnds.opened), { concurrencyLimit: 1 });
  const pillion = createInstance({ redis: proxy.url, workers: [Worker] });
  pillion.serverMiddleware.prepend(async (job, next) => {
    await [undefined, secondAsks, thirdAsks][job.payload.args[0]]?.opened;
    await next();
  });
  await Worker.via(pillion).performBulk([[0], [1], [2]]);
  await pillion.start();
  await eventually(() => ran.length === 1);

  proxy.delay(50);
  secondAsks.open();
  await nextTurn();
  await nextTurn();
  firstEnds.open();
  await nextTurn();
  thirdAsks.open();
  await eventually(() => ran.length === 3);
  expect(ran).toEqual([0, 1, 2]);
  await pillion.close();
  expect(await leftovers()).toEqual([]);
});

it('hands back what a last fetch brings before it reports a stop', async () => {
  const proxy = await startProxy(redis.port);
  const gate = createGate();
  const ran = [];
  const Worker = defineWorker((n) => (ran.push(n), gate.opened));
  const pillion = createInstance({ redis: proxy.url, workers: [Worker], concurrency: 300 });
  await Worker.via(pillion).performBulk(range(1000).map((n) => [n]));
  const server = await pillion.start();
  await eventually(() => ran.length === 300);

  // Only the request for more jobs is slow, so the stop gets as far as waiting for it.
  const fetchIsOnItsWay = createGate();
  void proxy.swallowReply((request) => {
    if (!request.includes('"first":300')) return false;
    proxy.delay(300);
    queueMicrotask(() => (proxy.delay(0), fetchIsOnItsWay.open()));
    return false;
  });
  gate.open();
  await fetchIsOnItsWay.opened;
  await server.stop();
  expect(pillion.logs.filter(({ message }) => message.includes('unfinished'))).toEqual([]);
  expect(await redis.client.llen('queue:pillion')).toBe(1000 - ran.length);
});

it('links a module once, however many objects describe it', async () => {
  const pillion = createInstance({ redis: redis.url });
  pillion.clientMiddleware.add((job, next) => {
    job.atPush(new Step({ name: 'inline', source: 'return { agree = function() end }' }, 'agree'));
    return next();
  });
  await redis.client.script('FLUSH');
  for (const n of range(5)) await pillion.push({ class: 'HardJob', args: [n] });
  expect(await redis.client.info('memory')).toMatch(/number_of_cached_scripts:1\r/);
});

describe('a Lua module with a syntax error', () => {
  const broken = new Step({ name: 'quota', source: 'return {\n  spend = function(\n}' }, 'spend');
  const problem = 'The Lua module quota has a syntax error in line 3';

  function setUp() {
    const ran = [];
    const Worker = defineWorker((name) => ran.push(name));
    const pillion = createInstance({ redis: redis.url, workers: [Worker] });
    return { pillion, ran, jobs: Worker.via(pillion) };
  }

  it('fails only the enqueues that use it', async () => {
    const { pillion, jobs } = setUp();
    pillion.clientMiddleware.add((job, next) => (job.argsJson === '["bad"]' && job.atPush(broken), next()));
    const [bad, good] = await Promise.allSettled([jobs.performAsync('bad'), jobs.performAsync('good')]);
    expect(bad.reason).toMatchObject({ outcome: 'not_enqueued', message: expect.stringContaining(problem) });
    expect(good.status).toBe('fulfilled');
    await jobs.performAsync('later');
    expect(await redis.client.llen('queue:pillion')).toBe(2);
  });

  it('puts off only the jobs that use it', async () => {
    const { pillion, ran, jobs } = setUp();
    pillion.serverMiddleware.add((job, next) => (job.payload.args[0] === 'bad' && job.atAdmission(broken), next()));
    await jobs.performBulk([['bad'], ['good']]);
    await pillion.start();
    await eventually(async () => expect(await redis.client.zcard('schedule')).toBe(1));
    await jobs.performAsync('later');
    await eventually(() => expect(ran).toEqual(['good', 'later']));
    expect(pillion.logs.some(({ message }) => message.includes(problem))).toBe(true);
  });
});
