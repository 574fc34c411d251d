import { remoteWorker } from 'pillion';
import { createInstance, defineWorker, startProxy, startRedis, useRedis } from '../support';

const redis = useRedis();
const Local = defineWorker(() => {}, { name: 'Local', retry: 3, retryQueue: 'low' });
const queued = async (queue = 'pillion') =>
  (await redis.client.lrange(`queue:${queue}`, 0, -1)).reverse().map((json) => JSON.parse(json));
const isPush = (request) => request.includes('pillion:receipt:');
const failureOf = (promise) =>
  promise.then(
    () => undefined,
    (error) => error,
  );

describe('with Redis up', () => {
  let pillion;
  beforeEach(() => {
    pillion = createInstance({ redis: redis.url });
  });

  it("writes Sidekiq's payload", async () => {
    const jid = await Local.via(pillion).performAsync(1, 'é');
    const now = expect.closeTo(Date.now() / 1000, -2);
    expect(jid).toMatch(/^[\da-f]{24}$/);
    expect(await queued()).toMatchObject([
      {
        class: 'Local',
        queue: 'pillion',
        args: [1, 'é'],
        jid,
        retry: 3,
        retry_queue: 'low',
        created_at: now,
        enqueued_at: now,
      },
    ]);
    expect(await redis.client.smembers('queues')).toEqual(['pillion']);
  });

  it('applies set() to that enqueue only', async () => {
    await Local.via(pillion).set({ queue: 'urgent' }).set({ retry: false }).performAsync();
    await Local.via(pillion).performAsync();
    expect(await queued('urgent')).toMatchObject([{ queue: 'urgent', retry: false }]);
    expect(await queued()).toMatchObject([{ retry: 3 }]);
  });

  it('schedules what is in the future and queues what is not', async () => {
    const enqueuer = Local.via(pillion);
    await Promise.all([
      enqueuer.performIn(3600, 'in'),
      enqueuer.performAt(new Date('2100-01-01T00:00:00.250Z'), 'at'),
      enqueuer.performIn(0, 'now'),
      enqueuer.performAt(new Date(0), 'past'),
    ]);
    const [first, firstScore, , secondScore] = await redis.client.zrange('schedule', 0, -1, 'WITHSCORES');
    expect(JSON.parse(first)).not.toHaveProperty('enqueued_at');
    expect([+firstScore, +secondScore]).toEqual([expect.closeTo(Date.now() / 1000 + 3600, -2), 4102444800.25]);
    expect((await queued()).map(({ args }) => args[0])).toEqual(['now', 'past']);
  });

  it('refuses a time that is not one', async () => {
    await expect(Local.via(pillion).performIn(NaN)).rejects.toThrow('needs a delay in seconds');
    await expect(Local.via(pillion).performIn(Date.now())).rejects.toThrow('use performAt');
    await expect(Local.via(pillion).performAt(new Date('never'))).rejects.toThrow('needs a valid Date');
  });

  it('keeps a large bulk in order, and takes none of one with a bad job', async () => {
    await expect(Local.via(pillion).performBulk([[1], [NaN]])).rejects.toThrow('index 1; none was enqueued');
    await expect(Local.via(pillion).performBulk([1, 2])).rejects.toThrow('such as [[1], [2]]');
    expect(await Local.via(pillion).performBulk([])).toEqual([]);
    const jids = await Local.via(pillion).performBulk(Array.from({ length: 20_000 }, (_, n) => [n]));
    expect((await queued()).map(({ jid }) => jid)).toEqual(jids);
  });

  it('takes arguments as they were at the call, even if middleware waits', async () => {
    pillion.clientMiddleware.prepend(async (_job, next) => (await Promise.resolve(), next()));
    const list = [1];
    const enqueues = [Local.via(pillion).performAsync(list), Local.via(pillion).performBulk([[list], [list]])];
    list.push(NaN);
    await Promise.all(enqueues);
    expect((await queued()).map(({ args }) => args)).toEqual([[[1]], [[1]], [[1]]]);
  });

  it("enqueues under Jest's fake timers", async () => {
    await Local.via(pillion).performAsync(1);
    jest.useFakeTimers();
    await Local.via(pillion)
      .performAsync(2)
      .finally(() => jest.useRealTimers());
    expect(await queued()).toHaveLength(2);
  });

  it.each([
    [7, 1],
    [50, 3],
    [1000, 11],
  ])('sends %i enqueues of one tick in %i calls, and in order', async (count, calls) => {
    const numbers = Array.from({ length: count }, (_, n) => n);
    await Local.via(pillion).performAsync();
    await redis.client.config('RESETSTAT');
    await Promise.all(numbers.map((n) => Local.via(pillion).performAsync(n)));
    expect(await redis.client.info('commandstats')).toContain(`cmdstat_evalsha:calls=${calls},`);
    expect((await queued()).flatMap(({ args }) => args)).toEqual(numbers);
  });

  it("sends a remote worker's jobs and unknown names to Sidekiq's default queue", async () => {
    await remoteWorker('RubyJob')
      .via(pillion)
      .performAsync(2n ** 63n);
    await pillion.push({ class: 'Other', args: [], jid: 'mine', tags: ['a'] });
    await pillion.push({ class: 'Local', args: [], at: new Date('2100-01-01') });
    expect(await redis.client.lindex('queue:default', -1)).toContain('"args":[9223372036854775808]');
    expect(await queued('default')).toMatchObject([
      { class: 'RubyJob', retry: true },
      { class: 'Other', jid: 'mine', tags: ['a'] },
    ]);
    expect(JSON.parse((await redis.client.zrange('schedule', 0, 0))[0])).toMatchObject({ queue: 'pillion', retry: 3 });
    await expect(pillion.push({ class: 'Other', args: [], queue: '' })).rejects.toThrow('its queue must be');
    await expect(pillion.push({ class: 'Other', args: [], sent: new Date() })).rejects.toThrow('payload.sent');
  });

  it('fails only the jobs whose queue is broken', async () => {
    await redis.client.set('queue:broken', 'text');
    const [bad, good] = await Promise.allSettled([
      Local.via(pillion).set({ queue: 'broken' }).performAsync(),
      Local.via(pillion).performAsync(),
    ]);
    expect(bad.reason).toMatchObject({ outcome: 'not_enqueued', message: expect.stringContaining('WRONGTYPE') });
    expect(await queued()).toMatchObject([{ jid: good.value }]);
  });

  it('carries on after scripts are flushed', async () => {
    await Local.via(pillion).performAsync();
    await redis.client.script('FLUSH');
    await Local.via(pillion).performAsync();
    expect(await queued()).toHaveLength(2);
  });
});

describe('with a bad network', () => {
  let proxy, enqueuer;
  beforeEach(async () => {
    proxy = await startProxy(redis.port);
    enqueuer = Local.via(createInstance({ redis: proxy.url }));
    await enqueuer.set({ queue: 'warm-up' }).performAsync();
  });

  it.each([false, true])('makes no second copy when the reply is lost (half-open: %s)', async (keepOpen) => {
    const lost = proxy.swallowReply(isPush, { keepOpen });
    const jid = await enqueuer.performAsync();
    await lost;
    expect(await queued()).toMatchObject([{ jid }]);
  });

  it('rejects when Redis is down, and never sends those jobs later', async () => {
    proxy.refuse();
    // One with no connection yet: on a connection that has just died, the outcome would be unknown.
    enqueuer = Local.via(createInstance({ redis: proxy.url }));
    const errors = await Promise.all(
      [enqueuer.performAsync(), enqueuer.performBulk(Array(1500).fill([]))].map(failureOf),
    );
    expect(errors).toMatchObject([
      { outcome: 'not_enqueued' },
      { outcome: 'not_enqueued', enqueued: Array(1500).fill(null) },
    ]);
    await proxy.restore();
    const jid = await enqueuer.performAsync();
    expect(await queued()).toMatchObject([{ jid }]);
  });

  it('gives the jid when the outcome stays unknown', async () => {
    void proxy.swallowReply(isPush).then(() => proxy.refuse());
    const error = await failureOf(enqueuer.performAsync());
    const [{ jid }] = await queued();
    expect(error).toMatchObject({ outcome: 'unknown', jids: [jid], message: expect.stringContaining(jid) });
  });

  it('does not blame Redis for time that the event loop was blocked', async () => {
    const enqueued = enqueuer.performAsync();
    await new Promise((resolve) => setImmediate(resolve));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5000);
    const jid = await enqueued;
    expect(await queued()).toMatchObject([{ jid }]);
  });
});

it('refuses jobs, and stores none, when Redis is full', async () => {
  const full = await startRedis({ args: ['--maxmemory', '1'] });
  const error = await failureOf(Local.via(createInstance({ redis: full.url })).performAsync('secret'));
  expect(error).toMatchObject({ outcome: 'not_enqueued', message: expect.stringContaining('OOM') });
  expect(await full.client.dbsize()).toBe(0);
});
