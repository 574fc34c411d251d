import { Current, Step, withContext } from 'pillion';
import { createInstance, defineWorker, eventually, useRedis } from '../support';

const redis = useRedis();

function setUp(perform = (..._args): unknown => undefined, options = {}) {
  const Worker = defineWorker(perform, options);
  const pillion = createInstance({ redis: redis.url, workers: [Worker] });
  const ended = (job_status) =>
    eventually(() => expect(pillion.logs).toContainEqual(expect.objectContaining({ job_status })));
  return { pillion, enqueuer: Worker.via(pillion), ended };
}

it('orders middleware by add, prepend, insertBefore, insertAfter and remove', async () => {
  const { pillion, enqueuer } = setUp();
  const order = [];
  const named = (name) => ({ name, call: (_job, next) => (order.push(name), next()) });
  const chain = pillion.clientMiddleware;
  const gone = (_job, next) => (order.push('gone'), next());
  chain.add(named('c')).add(gone).prepend(named('a')).insertBefore('c', named('b')).insertAfter('c', named('d'));
  chain.remove(gone).add({ ...named('never'), appliesTo: () => false });
  await enqueuer.performAsync();
  expect(order).toEqual(['a', 'b', 'c', 'd']);
  expect(() => chain.insertAfter('z', named('y'))).toThrow(/No middleware is named 'z'. The chain has: a, /);
});

describe('client middleware', () => {
  it('changes or cancels each job of a bulk', async () => {
    const { pillion, enqueuer } = setUp();
    pillion.clientMiddleware.add(async (job, next) => {
      await Promise.resolve();
      if (job.payload.args[0] === 'cancel') return;
      Object.assign(job.payload, { queue: 'other', locale: 'de' }).args.push(2);
      await next();
    });
    const jids = await enqueuer.performBulk([['cancel'], [1]]);
    expect(jids).toEqual([null, expect.any(String)]);
    const stored = await redis.client.lrange('queue:other', 0, -1);
    expect(stored.map((json) => JSON.parse(json))).toMatchObject([{ args: [1, 2], locale: 'de', jid: jids[1] }]);
  });

  it('cannot slip in a value that JSON would change', async () => {
    const { pillion, enqueuer } = setUp();
    pillion.clientMiddleware.add((job, next) => (job.payload.args.push(new Date()), next()));
    await expect(enqueuer.performAsync()).rejects.toThrow('args[0] is an instance of Date');
  });

  it('sees and changes large arguments before they are compressed or measured', async () => {
    const seen = [];
    const { pillion, enqueuer } = setUp((text, added) => seen.push([text.length, added]));
    pillion.clientMiddleware.add((job, next) => (job.payload.args.push(job.payload.args[0].length), next()));
    await enqueuer.performAsync('x'.repeat(200_000));
    await pillion.start();
    await eventually(() => expect(seen).toEqual([[200_000, 200_000]]));

    pillion.configure({ maxArgumentBytes: 1005 });
    await expect(enqueuer.performAsync('x'.repeat(1000))).rejects.toThrow('the limit is 1005');
  });

  it('that fails after the push does not have the job reported as missing', async () => {
    const { pillion, enqueuer } = setUp();
    pillion.clientMiddleware.add(async (job, next) => {
      if (job.payload.args[0] === 'after') await next();
      throw new Error('boom');
    });
    const { outcome, jids, enqueued } = await enqueuer.performBulk([['after'], ['before']]).catch((error) => error);
    expect([outcome, jids.length, enqueued]).toEqual(['not_enqueued', 1, [expect.any(String), null]]);
    expect(jids).not.toContain(enqueued[0]);
  });

  it('that does not wait for next() does not end the enqueue early', async () => {
    const { pillion, enqueuer } = setUp();
    pillion.clientMiddleware.add((_job, next) => void next());
    expect(await enqueuer.performAsync()).toEqual(expect.any(String));
  });

  it('can give a step a 64-bit id', async () => {
    const { pillion, enqueuer } = setUp();
    const lua = { name: 'spec', source: `return { note = function(_, id) redis.call('SET', 'id', id) end }` };
    pillion.clientMiddleware.add((job, next) => (job.atPush(new Step(lua, 'note', job.payload.args)), next()));
    await enqueuer.performAsync(2n ** 63n + 1n);
    expect(await redis.client.get('id')).toBe('9223372036854775809');
  });

  it('commits its steps with the push, and only if none refuses', async () => {
    const { pillion, enqueuer } = setUp();
    const source = `return {
      count = function() return { commit = function() redis.call('INCR', 'count') end } end,
      once = function() return { stop = redis.call('EXISTS', 'count') == 1, result = 'asked' } end }`;
    const lua = { name: 'spec', source };
    const results = [];
    pillion.clientMiddleware.add((job, next) => {
      job.atPush(new Step(lua, 'count'));
      job.atPush(new Step(lua, 'once', [], (result) => results.push(result)));
      return next();
    });
    expect(await enqueuer.performBulk([[], []])).toEqual([expect.any(String), null]);
    expect([await redis.client.get('count'), await redis.client.llen('queue:pillion'), results]).toEqual([
      '1',
      1,
      ['asked', 'asked'],
    ]);
  });
});

describe('server middleware', () => {
  const fail = () => {
    throw new Error('boom');
  };

  it('changes what perform gets, but not what is stored', async () => {
    const seen = [];
    const { pillion, enqueuer } = setUp((...args) => (seen.push(args), fail()));
    pillion.serverMiddleware.add((job, next) => (job.payload.args.push('added'), job.keep({ kept: true }), next()));
    await enqueuer.performAsync(1);
    await pillion.start();
    const [retry] = await eventually(
      async () => (await redis.client.zcard('retry')) > 0 && redis.client.zrange('retry', 0, 0),
    );
    expect(seen).toEqual([[1, 'added']]);
    expect(JSON.parse(retry)).toMatchObject({ args: [1], kept: true });
  });

  it.each([
    ['stops the job by not calling on', () => {}, 'dropped', 0],
    ['rescues an error', (_job, next) => next().catch(() => {}), 'done', 0],
    ['that forgets to return next() hides no failure', (_job, next) => void next(), 'fail', 1],
    [
      'that forgets to await next() hides no failure',
      async (_job, next) => void (await Promise.resolve(), next()),
      'fail',
      1,
    ],
    ['fails the job by throwing', fail, 'fail', 1],
  ])('%s', async (_name, middleware, status, retries) => {
    const { pillion, enqueuer, ended } = setUp(fail);
    pillion.serverMiddleware.add(middleware);
    await enqueuer.performAsync();
    await pillion.start();
    await ended(status);
    await pillion.close();
    expect([await redis.client.zcard('retry'), await redis.client.llen('queue:pillion')]).toEqual([retries, 0]);
  });

  it('defers a job without spending a retry', async () => {
    const attempts = [];
    const { pillion, enqueuer } = setUp(function () {
      attempts.push(this.job.attempt);
    });
    pillion.serverMiddleware.add((job, next) =>
      job.payload.waited ? next() : (job.keep({ waited: true }), job.defer(0.05, 'spec')),
    );
    await enqueuer.performAsync();
    await pillion.start();
    await eventually(() => expect(attempts).toEqual([1]));
    expect(pillion.logs).toContainEqual(expect.objectContaining({ job_status: 'deferred', job_deferred_by: 'spec' }));
  });

  it('defers a job to the queue that it was taken from, whichever its payload names', async () => {
    const { pillion, ended } = setUp();
    pillion.serverMiddleware.add((job, next) =>
      job.payload.waited ? next() : (job.keep({ waited: true }), job.defer(0.05, 'spec')),
    );
    await redis.client.lpush('queue:pillion', '{"class":"SpecWorker","queue":"default","args":[],"jid":"moved"}');
    await pillion.start();
    await ended('done');
    expect(await redis.client.exists('queue:default')).toBe(0);
  });

  it("that calls next() from another job's callback leaks no context", async () => {
    const seen = [];
    const { pillion, enqueuer } = setUp(function () {
      seen.push([this.jid, Current.organizationId]);
    });
    const waiting = [];
    const inPairs = (_job, next) =>
      new Promise((resolve) => {
        if (waiting.push(() => resolve(next())) === 2) for (const proceed of waiting.splice(0)) proceed();
      });
    pillion.serverMiddleware.prepend(inPairs).add((job, next) => inPairs(job, next));
    const first = await enqueuer.performAsync();
    const second = await withContext({ organizationId: 7 }, () => enqueuer.performAsync());
    await pillion.start();
    await eventually(() => seen.length === 2);
    expect(seen).toEqual([
      [first, undefined],
      [second, 7],
    ]);
  });

  it('has its admission undone when the job ends', async () => {
    const source = `return { take = function(job) redis.call('SADD', 'taken', job.claim) end,
      free = function(job) redis.call('SREM', 'taken', job.claim) end }`;
    const lua = { name: 'spec', source };
    const during = [];
    const { pillion, enqueuer } = setUp(async () => during.push(await redis.client.scard('taken')));
    pillion.serverMiddleware.add(
      (job, next) => (job.atAdmission(new Step(lua, 'take'), new Step(lua, 'free')), next()),
    );
    await enqueuer.performAsync();
    await pillion.start();
    await eventually(async () => expect([during, await redis.client.scard('taken')]).toEqual([[1], 0]));
  });
});
