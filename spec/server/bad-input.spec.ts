import * as fc from 'fast-check';
import { createInstance, defineWorker, eventually, fuzzed, startPillion, tempProject, useRedis } from '../support';
import { jobWith, NOT_JOBS, WRONG_FIELDS, wrongFields } from '../support/bad-entries';

const redis = useRedis();
const entriesIn = async (set) => (await redis.client.zrange(set, 0, -1)).map((json) => JSON.parse(json));
const addTo = (set, entries) => redis.client.zadd(set, ...entries.flatMap((entry) => [1, entry]));

async function serve(perform, options = {}) {
  const workers = [defineWorker(perform, options)];
  const pillion = createInstance({ redis: redis.url, workers, concurrency: 50, deadMaxJobs: 1e6 });
  await pillion.start();
  return pillion;
}

const PLACES = {
  'a queue': (entries) => redis.client.lpush('queue:pillion', entries),
  schedule: (entries) => addTo('schedule', entries),
  retry: (entries) => addTo('retry', entries),
  async 'a hold'(entries) {
    await addTo('pillion:held:concurrency_limit:SpecWorker', entries);
    await redis.client.zadd('pillion:limits:concurrency_limit:SpecWorker', 0, 'SpecWorker');
    await redis.client.sadd('pillion:limits:concurrency_limit', 'SpecWorker');
  },
};

describe.each(Object.keys(PLACES))('in %s', (place) => {
  it('what is not a job goes to dead with its bytes, and the job behind it runs', async () => {
    const ran = [];
    await PLACES[place]([...NOT_JOBS, jobWith('SpecWorker', 'good')]);
    await serve((id) => ran.push(id), { concurrencyLimit: 50 });
    await eventually(async () => expect([ran, await redis.client.zcard('dead')]).toEqual([['good'], NOT_JOBS.length]));
    const buried = (await entriesIn('dead')).map(({ args: [text, encoding] }) => Buffer.from(text, encoding));
    // One is a job to Lua, which stamps it.
    expect(NOT_JOBS.filter((entry) => !buried.some((bytes) => bytes.equals(entry))).length).toBeLessThanOrEqual(1);
  });

  it('a job with any wrong fields runs once, or goes to dead', async () => {
    const combinations = [...WRONG_FIELDS.map((field) => [field]), ...(await fc.sample(wrongFields, fuzzed(7, 200)))];
    // A job that names another queue belongs there, and does not come here unless it is put here.
    const isForHere = (fields) => place === 'a queue' || !fields.join().includes('"queue"');
    // With `dead: false` a job asks to be dropped where another would be buried.
    const own = combinations.filter((fields) => isForHere(fields) && !fields.includes('"dead":false'));
    const ids = own.map((_, n) => `id-${n}`);
    await PLACES[place](own.map((fields, n) => jobWith('SpecWorker', ids[n], ...fields)));
    const ran = [];
    const options = { concurrencyLimit: 500, deduplicate: 'until_executed', loggableArguments: [0] };
    await serve((id) => ran.push(id), options);
    await eventually(
      async () => {
        const dead = (await redis.client.zrange('dead', 0, -1)).map((json) => /id-\d+/.exec(json)[0]);
        expect([...ran, ...dead].sort()).toEqual(ids.toSorted());
      },
      { interval: 200 },
    );
    expect(await redis.client.exists('retry', 'schedule')).toBe(0);
  });
});

it('keeps each failed job with wrong fields, unless those ask for it to be dropped', async () => {
  const kept = WRONG_FIELDS.filter((field) => field !== '"retry":false');
  await PLACES['a queue'](kept.map((field, n) => jobWith('SpecWorker', `id-${n}`, field)));
  await serve(() => Promise.reject(new Error('boom')), { retryIn: () => 3600 });
  await eventually(async () =>
    expect((await redis.client.zcard('retry')) + (await redis.client.zcard('dead'))).toBe(kept.length),
  );
});

it('keeps the value of a field that Sidekiq could not read, under another name', async () => {
  await PLACES['a queue']([jobWith('SpecWorker', 'id', '"tags":1.0')]);
  await serve(() => Promise.reject(new Error('boom')));
  const json = await eventually(async () => (await redis.client.zrange('retry', 0, 0))[0] ?? false);
  expect(json).toContain('"pillion_invalid_tags":1.0');
  expect(JSON.parse(json)).not.toHaveProperty('tags');
});

it('refuses to enqueue a field that Sidekiq could not read', async () => {
  const pushed = createInstance({ redis: redis.url }).push({ class: 'A', args: [], tags: 'x' });
  await expect(pushed).rejects.toThrow("its tags must be an array, not 'x'");
});

it.each(['', ',"queue":7', ',"queue":"other"'])('defers the job %j to the queue that it came from', async (field) => {
  await PLACES['a queue']([`{"class":"Unknown","args":[]${field}}`]);
  await serve(() => {});
  await eventually(async () => expect(await entriesIn('schedule')).toMatchObject([{ queue: 'pillion' }]));
});

it('does not let a time in the future put off the end of an unknown class', async () => {
  await PLACES['a queue']([jobWith('Unknown', 'id', '"pillion_unknown_since":8e15')]);
  await serve(() => {});
  const job = await eventually(async () => (await entriesIn('schedule'))[0] ?? false);
  expect(job.pillion_unknown_since).toBeLessThan(Date.now() / 1000 + 1);
});

it.each([2.5, -1e9])('counts the crashes of a job that claims to have had %d', async (count) => {
  const entry = jobWith('SpecWorker', 'id', `"pillion_crashes":${count}`);
  await redis.client.hset('pillion:inflight:gone:1', '0:0:other', entry);
  await redis.client.zadd('pillion:leases', 0, 'gone:1');
  await serve(() => {});
  await eventually(async () => expect(await redis.client.lindex('queue:other', 0)).toContain('"pillion_crashes":1}'));
});

it('runs or buries entries of 50 MB within a heap of 512 MB', async () => {
  const cwd = tempProject({
    'workers.js': `const { ApplicationWorker, worker } = require('pillion');
      worker({ name: 'Big', featureCategory: 'specs', urgency: 'low', idempotent: true })(
        class extends ApplicationWorker { perform(text, id) { this.logger.info('got ' + text.length + ' ' + id); } });`,
  });
  const env = { REDIS_URL: redis.url, NODE_OPTIONS: '--max-old-space-size=512' };
  const child = await startPillion({ cwd, args: ['-r', './workers.js'], env }).ready();
  await redis.client.lpush('queue:pillion', `{"class":"Big","args":["${'x'.repeat(5e7)}",18446744073709551615]}`);
  await child.waitForLog('got 50000000 18446744073709551615');
  for (const entry of [`{"class":"Big","args":[${'{},'.repeat(17e6)}0]}`, '['.repeat(5e7), Buffer.alloc(5e7)]) {
    await redis.client.lpush('queue:pillion', entry);
    await eventually(async () => (await redis.client.del('dead')) === 1 || !child.running, { timeout: 60_000 });
  }
  expect(child.running).toBe(true);
}, 240_000);
