import { defineWorker, eventually, startProxy, useRedis } from '../../support';
import { createProbe, limitHelpers, range } from '../limits/support';

const redis = useRedis();
const { serve, push, expectHeld, expectNoKeys, metric } = limitHelpers(redis);

describe('a fixed cap', () => {
  it('holds the jobs over it in order, in no slot, and releases the next when one finishes', async () => {
    const probe = createProbe({ concurrencyLimit: 2 });
    const pillion = await serve([probe.Worker]);
    await push(range(300));
    await expectHeld(pillion, 298);
    expect(pillion.server.runningJobs).toHaveLength(2);
    expect(await metric(pillion, 'sidekiq_concurrency_limit_queue_jobs')).toEqual([298]);
    expect(await metric(pillion, 'sidekiq_concurrency_limit_deferred_jobs_total')).toEqual([298]);
    expect(await metric(pillion, 'sidekiq_concurrency_limit_current_concurrent_jobs')).toEqual([2]);

    probe.finish(1);
    await push([300]);
    await probe.expectStarted([0, 1, 2]);
    probe.open();
    await probe.expectStarted(range(301));
    await expectNoKeys();
    expect(await redis.client.exists('retry', 'schedule')).toBe(0);
    expect(pillion.logs.filter(({ jid }) => jid === 'jid-2')).toMatchObject([
      { job_status: 'concurrency_limit' },
      {
        job_status: 'start',
        concurrency_limit_resume: true,
        concurrency_limit_buffering_duration_s: expect.any(Number),
      },
      { job_status: 'done' },
    ]);
  });

  it('lets no job pass one that was held without asking, however long that took', async () => {
    const probe = createProbe({ concurrencyLimit: 1 });
    const pillion = await serve([probe.Worker]);
    pillion.serverMiddleware.prepend((job, next) => {
      const until = performance.now() + (job.payload.args[0] === 2 && !job.payload.pillion_limit ? 60 : 0);
      while (performance.now() < until);
      return next();
    });
    probe.open();
    await push([0, 1]);
    await probe.expectStarted([0, 1]);
    await push([2, 3]);
    await probe.expectStarted([0, 1, 2, 3]);
  });

  it('counts the wait before a hold against the urgency target', async () => {
    const probe = createProbe({ concurrencyLimit: 1, urgency: 'high' });
    const pillion = await serve([probe.Worker]);
    const now = Date.now();
    await push([0, [1, { enqueued_at: now / 1000 - 60 }], [2, { enqueued_at: now - 60_000 }]]);
    await expectHeld(pillion, 2);
    probe.open();
    await probe.expectStarted([0, 1, 2]);
    const late = pillion.logs.filter((line) => line.job_status === 'start' && line.urgency_target_missed);
    expect(late.map((line) => Math.floor(line.scheduling_latency_s / 60))).toEqual([1, 1]);
    expect(late.map((line) => Math.floor(line.concurrency_limit_buffering_duration_s / 60))).toEqual([0, 0]);
    await pillion.close();
    const minutes = await redis.client.keys('pillion:waits:*');
    const counts = await Promise.all(minutes.map((key) => redis.client.hget(key, 'SpecWorker|late')));
    expect(counts.reduce((sum, count) => sum + Number(count), 0)).toBe(2);
  });

  it('releases to the front of the queue, with the arguments byte for byte, and keeps equal jobs apart', async () => {
    const probe = createProbe({ concurrencyLimit: 1 });
    const pillion = await serve([probe.Worker]);
    const twin = '{"class":"SpecWorker","args":["twin",9007199254740993,1.0,[]],"jid":"same","x":{}} ';
    await push([0]);
    await redis.client.lpush('queue:pillion', twin, twin);
    await expectHeld(pillion, 2);
    await redis.client.sadd('paused', 'pillion');
    await push([1]);
    probe.finish(0);
    await expectHeld(pillion, 1);
    const front = await redis.client.lindex('queue:pillion', -1);
    expect(front).toContain(twin.slice(0, -2));
    expect(JSON.parse(front)).toMatchObject({ concurrency_limit_buffered_at: expect.closeTo(Date.now() / 1000, -3) });
    probe.open();
    await redis.client.srem('paused', 'pillion');
    await probe.expectStarted([0, 'twin', 'twin', 1]);
  });

  it('frees the slot of a job that fails, whose retry has no claim to an early turn', async () => {
    const probe = createProbe({ concurrencyLimit: 1 });
    await push(range(3));
    await expectHeld(await serve([probe.Worker]), 2);
    probe.finish(0);
    await probe.expectStarted([0, 1]);
    probe.running.get(1).reject(new Error('Broken'));
    await probe.expectStarted([0, 1, 2]);
    const [retry] = await redis.client.zrange('retry', '0', '-1');
    expect(JSON.parse(retry).retry_count).toBe(0);
    expect(retry).not.toContain('limit');
  });

  it('takes one slot for a job whose admission was sent twice', async () => {
    const proxy = await startProxy(redis.port);
    const probe = createProbe({ concurrencyLimit: 1 });
    const pillion = await serve([probe.Worker], { redis: proxy.url });
    const swallowed = proxy.swallowReply((request) => request.includes('"admit"'));
    await push(range(3));
    await swallowed;
    proxy.drop();
    await expectHeld(pillion, 2);
    await probe.expectStarted([0]);
    probe.open();
    await probe.expectStarted(range(3));
    await expectNoKeys();
  });
});

describe('a cap for each key', () => {
  it('starts other tenants at once while one is at its limit with a long backlog', async () => {
    const probe = createProbe({ concurrencyLimit: { limit: 1, per: 'organization' } });
    const of = (organization) => ({ 'meta.organization_id': organization });
    await push([...range(5000).map((n) => [n, of(n % 2 ? 7 : '7')]), ['other', of(8)], 'none', 'none too']);
    const pillion = await serve([probe.Worker], { logJobs: false });
    await probe.expectStarted([0, 'other', 'none']);
    await expectHeld(pillion, 5000);
  });

  it('keeps the order of each of many keys', async () => {
    const probe = createProbe({
      concurrencyLimit: { limit: 1, per: ({ args }) => `${'k'.repeat(300)}${args[0] % 400}` },
    });
    await push(range(1200));
    await expectHeld(await serve([probe.Worker], { concurrency: 500, logJobs: false }), 800);
    probe.open();
    await eventually(() => probe.started.length === 1200);
    const byKey = (a, b) => (a % 400) - (b % 400);
    expect(probe.started.toSorted(byKey)).toEqual(range(1200).sort(byKey));
    await expectNoKeys();
  });

  it('holds a long backlog in order, most of it without asking', async () => {
    const keyOf = (id) => (id % 7 === 0 ? `own ${id % 4}` : 'common');
    const arrived = [];
    const per = ({ args: [id] }) => (arrived.push(id), keyOf(id));
    const probe = createProbe({ concurrencyLimit: { limit: 1, per } });
    await push(range(20_000));
    await redis.client.config('RESETSTAT');
    await expectHeld(await serve([probe.Worker], { concurrency: 35, logJobs: false }), 20_000 - 5);

    for (const key of new Set(range(28).map(keyOf))) {
      const held = await redis.client.zrange(`pillion:held:concurrency_limit:SpecWorker/${key}`, 0, -1);
      const expected = arrived.filter((id) => keyOf(id) === key);
      expect(held.map((entry) => Number(/"args":\[(\d+)/.exec(entry)[1]))).toEqual(expected.slice(1));
    }
    // Each refusal asks once whether the job has a slot already.
    const [, refusals] = /cmdstat_sismember:calls=(\d+)/.exec(await redis.client.info('commandstats'));
    expect(Number(refusals)).toBeLessThan(15_000);
  });

  it('fails a job into its retries when it has no usable key', async () => {
    await serve([createProbe({ concurrencyLimit: { limit: 1, per: ({ args }) => args } }).Worker]);
    await push(['secret']);
    const [retry] = await eventually(
      async () => (await redis.client.zcard('retry')) > 0 && redis.client.zrange('retry', '0', '0'),
    );
    expect(JSON.parse(retry).error_message).toMatch(/SpecWorker gave a value of type object. Return a string/);
  });
});

describe('a cap from a function', () => {
  it('pauses, rises, falls and is lifted while the process runs', async () => {
    let cap = -1;
    const probe = createProbe({ concurrencyLimit: async () => cap });
    const pillion = await serve([probe.Worker]);
    await push(range(8));
    await expectHeld(pillion, 8);
    cap = 3;
    await probe.expectStarted(range(3));

    cap = 1;
    await eventually(async () => expect(await metric(pillion, 'sidekiq_concurrency_limit_current_limit')).toEqual([1]));
    probe.finish(0);
    probe.finish(1);
    await eventually(async () => (await redis.client.scard('pillion:slots:SpecWorker')) === 1);
    await expectHeld(pillion, 5);
    probe.finish(2);
    await probe.expectStarted(range(4));

    cap = null;
    await probe.expectStarted(range(8));
    probe.open();
    await expectNoKeys();
  });

  it('keeps the order when the cap leaves more room than the processes have slots', async () => {
    let cap = -1;
    const probe = createProbe({ concurrencyLimit: () => cap });
    probe.open();
    await push(range(600));
    await expectHeld(await serve([probe.Worker], { concurrency: 2, logJobs: false }), 600);
    cap = 300;
    await probe.expectStarted(range(600));
  });

  it.each([
    ['throws', () => JSON.parse('{'), /JSON/],
    ['gives no number', () => '3', /SpecWorker gave '3'. Return a number/],
    ['never answers', () => new Promise(() => {}), /gave no answer within 2 seconds/],
  ])('holds jobs while it %s, and spends no retry', async (_, broken, message) => {
    let read = broken;
    const probe = createProbe({ concurrencyLimit: () => read(), retry: false });
    const pillion = await serve([probe.Worker]);
    await push(range(3));
    await expectHeld(pillion, 3);
    expect(pillion.errors[0].message).toMatch(message);
    read = () => 2;
    await probe.expectStarted([0, 1]);
  });

  it('keeps the last cap when the function begins to throw', async () => {
    let isBroken = false;
    const probe = createProbe({ concurrencyLimit: () => (isBroken ? Promise.reject(new Error('Down')) : 1) });
    const pillion = await serve([probe.Worker]);
    await push(range(3));
    await expectHeld(pillion, 2);
    isBroken = true;
    await eventually(() => pillion.errors.length > 0);
    probe.finish(0);
    await probe.expectStarted([0, 1]);
    await expectHeld(pillion, 1);
  });
});

describe('an adaptive cap', () => {
  it('shrinks in every process under strain that one sees, and recovers step by step', async () => {
    let isStrained = true;
    const adaptive = (signal) => ({
      concurrencyLimit: { limit: 8, adaptive: { isStrained: signal, interval: 2, min: 3 } },
    });
    const probe = createProbe(adaptive(() => false));
    const calm = await serve([probe.Worker]);
    const strained = await serve([probe.declaredWith(adaptive(async () => isStrained))]);
    const seen = [];
    const reaches = (cap) =>
      eventually(async () => {
        await metric(strained, 'sidekiq_concurrency_limit_current_limit');
        const [current] = await metric(calm, 'sidekiq_concurrency_limit_current_limit');
        if (current !== seen.at(-1)) seen.push(current);
        return current === cap;
      });
    await reaches(3);
    await push(range(9));
    await expectHeld(calm, 6);
    expect(await metric(strained, 'sidekiq_throttling_events_total')).toEqual([2]);
    isStrained = false;
    await reaches(5);
    expect(seen).toEqual([4, 3, 4, 5]);
    await eventually(() => probe.started.length >= 5);
    expect(await redis.client.pttl('pillion:throttle:SpecWorker')).toBeGreaterThan(0);
  });

  it('takes a health signal that throws for strain', async () => {
    const adaptive = { isStrained: () => Promise.reject(new Error('No database')), interval: 600 };
    const probe = createProbe({ concurrencyLimit: { limit: 4, adaptive } });
    const pillion = await serve([probe.Worker]);
    await push(range(5));
    await expectHeld(pillion, 3);
    expect(pillion.errors).toMatchObject([{ message: 'No database' }]);
  });
});

it.each([
  [1.5, /concurrencyLimit must be a whole number or null, or a function, or an object, not 1.5/],
  [{ per: 'organization' }, /concurrencyLimit.limit is missing/],
  [{ limit: 1, per: 'tenant' }, /concurrencyLimit.per must be one of 'organization', or a function/],
  [{ limit: 1, adaptive: {} }, /concurrencyLimit.adaptive.isStrained is missing/],
])('refuses the limit %j', (concurrencyLimit, message) => {
  expect(() => defineWorker(() => {}, { concurrencyLimit })).toThrow(message);
});
