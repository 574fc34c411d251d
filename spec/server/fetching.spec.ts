import { createGate, createInstance, defineWorker, eventually, startProxy, startRedis, useRedis } from '../support';

const redis = useRedis();
const range = (length) => Array.from({ length }, (_, n) => n);
const each = (values) => values.map((value) => [value]);

function setUp(options = {}, perform = (..._args): unknown => undefined, workerOptions = {}) {
  const ran = [];
  const Worker = defineWorker((value) => (ran.push(value), perform(value)), workerOptions);
  const pillion = createInstance({ redis: redis.url, workers: [Worker], logJobs: false, ...options });
  const fill = (queue, values) => Worker.via(pillion).set({ queue }).performBulk(each(values));
  return { pillion, ran, fill };
}

async function claimedCount(client = redis.client) {
  const sizes = await Promise.all((await client.keys('pillion:inflight:*')).map((key) => client.hlen(key)));
  return sizes.reduce((sum, size) => sum + size, 0);
}

it.each([true, false])(
  'runs each job once, in order, and leaves nothing behind (idempotent: %s)',
  async (idempotent) => {
    const { pillion, ran, fill } = setUp({ concurrency: 30 }, undefined, { idempotent });
    await fill('pillion', range(20_000));
    await pillion.start();
    await eventually(() => ran.length >= 20_000);
    await pillion.close();
    expect(ran.toSorted((a, b) => a - b)).toEqual(range(20_000));
    expect(ran.slice(0, 30)).toEqual(range(30));
    expect(await redis.client.get('stat:processed')).toBe('20000');
    expect((await redis.client.keys('pillion:*')).filter((key) => !/receipt|waits/.test(key))).toEqual([]);
    expect(await redis.client.smembers('processes')).toEqual([]);
  },
);

it('serves strict queues in order', async () => {
  const { pillion, ran, fill } = setUp({ queues: ['a', 'ab'], concurrency: 1 });
  await fill('ab', Array(300).fill('second'));
  await fill('a', Array(300).fill('first'));
  await pillion.start();
  await eventually(() => ran.length === 600);
  expect(ran.indexOf('second')).toBe(300);
});

it('serves weighted queues in proportion, among those that have jobs', async () => {
  const { pillion, ran, fill } = setUp({ queues: [['empty', 50], ['a', 3], 'b'], concurrency: 2 }, undefined, {
    idempotent: false,
  });
  await fill('a', Array(4000).fill('a'));
  await fill('b', Array(4000).fill('b'));
  await pillion.start();
  await eventually(() => ran.length === 8000);
  expect(ran.slice(0, 4000).filter((queue) => queue === 'a').length / 4000).toBeCloseTo(0.75, 1);
});

it('gives a capsule slots of its own', async () => {
  const { pillion, ran, fill } = setUp(
    { concurrency: 3, capsules: { serial: { queues: ['one'], concurrency: 1 } } },
    () => gate.opened,
  );
  const gate = createGate();
  await fill('one', ['one', 'one']);
  await fill('pillion', Array(5).fill('main'));
  await pillion.start();
  await eventually(() => expect(ran.map(String).toSorted()).toEqual(['main', 'main', 'main', 'one']));
  expect(await claimedCount()).toBe(4);
});

it('hands back what it claimed ahead when quick jobs give way to slow ones', async () => {
  const { pillion, ran, fill } = setUp({ concurrency: 5 }, (value) => value === 'slow' && gate.opened);
  const gate = createGate();
  await fill('pillion', [...range(5000), ...Array(40).fill('slow')]);
  await pillion.start();
  await eventually(async () =>
    expect([ran.length, await claimedCount(), await redis.client.llen('queue:pillion')]).toEqual([5005, 5, 35]),
  );
});

it('acknowledges a job that is not idempotent before it uses the slot again', async () => {
  const proxy = await startProxy(redis.port);
  const claimedAtStart = [];
  const { pillion, fill } = setUp(
    { redis: proxy.url, concurrency: 1 },
    async (n) => {
      const [key] = await redis.client.keys('pillion:inflight:*');
      const numbers = (await redis.client.hvals(key)).map((json) => JSON.parse(json).args[0]);
      claimedAtStart.push(Math.min(...numbers) === n);
    },
    { idempotent: false },
  );
  await fill('pillion', range(20));
  proxy.delay(5);
  await pillion.start();
  await eventually(() => expect(claimedAtStart).toEqual(Array(20).fill(true)));
});

it('is woken by key tracking, on a fixed number of connections', async () => {
  const { pillion, ran } = setUp({ queues: range(200).map((n) => `q${n}`) });
  await pillion.start();
  await eventually(async () => expect(await redis.client.client('LIST')).toMatch(/flags=Pt/));
  await redis.client.lpush('queue:q150', '{"class":"SpecWorker","args":[1]}');
  await eventually(() => ran.length === 1);
  expect((await redis.client.client('LIST')).trim().split('\n').length).toBeLessThanOrEqual(6);
});

it('polls where tracking is refused', async () => {
  const strict = await startRedis();
  await strict.client.acl('SETUSER', 'app', 'on', '>pw', '~*', '+@all', '-client', '-@dangerous');
  const { pillion, ran, fill } = setUp({ redis: `redis://app:pw@127.0.0.1:${strict.port}` });
  await pillion.start();
  await eventually(() => pillion.logs.some(({ message }) => message.includes('refuses key tracking')));
  await fill('pillion', [1]);
  await eventually(() => expect(ran).toEqual([1]));
});

it('leaves a paused queue alone until it is resumed', async () => {
  const { pillion, ran, fill } = setUp({ queues: ['paused', 'open'] });
  await redis.client.sadd('paused', 'paused');
  await fill('paused', ['later']);
  await fill('open', ['now']);
  await pillion.start();
  await eventually(() => expect(ran).toEqual(['now']));
  await redis.client.srem('paused', 'paused');
  await eventually(() => expect(ran).toEqual(['now', 'later']));
});

it('moves invalid entries to dead inside well-formed jobs, and goes on', async () => {
  const { pillion, ran, fill } = setUp({ queues: ['wrong-type', 'pillion'] });
  await redis.client.set('queue:wrong-type', 'text');
  await redis.client.lpush('queue:pillion', 'null', 'null', '{"class":"SpecWorker"}', Buffer.from([0xff, 0x00]));
  await fill('pillion', [1]);
  await pillion.start();
  await eventually(async () => expect([ran, await redis.client.zcard('dead')]).toEqual([[1], 4]));
  const dead = (await redis.client.zrange('dead', 0, -1)).map((json) => JSON.parse(json).args);
  expect(dead).toEqual([
    ['null', 'utf8'],
    ['null', 'utf8'],
    ['{"class":"SpecWorker"}', 'utf8'],
    ['/wA=', 'base64'],
  ]);
});

it.each([
  ['claim', /"wants":\[\{/],
  ['acknowledgement', /"done":\["/],
])('neither strands nor repeats a job when the reply to a %s is lost', async (_name, pattern) => {
  const proxy = await startProxy(redis.port);
  const { pillion, ran, fill } = setUp({ redis: proxy.url });
  await pillion.start();
  await fill('pillion', ['loads the script']);
  await eventually(async () => ran.length === 1 && (await claimedCount()) === 0);
  await redis.client.sadd('paused', 'pillion');
  await fill('pillion', range(50));
  const lost = proxy.swallowReply((request) => pattern.test(request));
  await redis.client.srem('paused', 'pillion');
  await lost;
  await eventually(async () => ran.length >= 51 && (await claimedCount()) === 0);
  expect(ran.slice(1).toSorted((a, b) => a - b)).toEqual(range(50));
});

it('keeps a failed job claimed until its retry can be stored', async () => {
  const { pillion, fill } = setUp({}, () => Promise.reject(new Error('boom')));
  await redis.client.set('retry', 'text');
  await fill('pillion', [1]);
  await pillion.start();
  await eventually(() => pillion.logs.some(({ message }) => message.includes('stays claimed')));
  expect(await claimedCount()).toBe(1);
  await redis.client.del('retry');
  await eventually(async () => expect([await redis.client.zcard('retry'), await claimedCount()]).toEqual([1, 0]));
});

it('drains a Redis that is at maxmemory, and stores the retries', async () => {
  const full = await startRedis();
  const { pillion, ran, fill } = setUp({ redis: full.url }, (n) => n === 0 && Promise.reject(new Error('boom')));
  await fill('pillion', range(100));
  await full.client.config('SET', 'maxmemory', '1');
  await pillion.start();
  await eventually(async () =>
    expect([ran.length, await full.client.zcard('retry'), await claimedCount(full.client)]).toEqual([100, 1, 0]),
  );
});

it('works again after a half-open connection and after a restart', async () => {
  const own = await startRedis();
  const proxy = await startProxy(own.port);
  const { pillion, ran } = setUp({ redis: proxy.url });
  const push = (n) => own.client.lpush('queue:pillion', `{"class":"SpecWorker","args":[${n}]}`);
  await pillion.start();
  proxy.halfOpen();
  await proxy.restore();
  await push(1);
  await eventually(() => expect(ran).toEqual([1]), { timeout: 45_000 });
  await eventually(async () => (await claimedCount(own.client)) === 0);
  await own.restart();
  await push(2);
  await eventually(() => expect(ran).toEqual([1, 2]));
});
