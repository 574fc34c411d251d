import * as fc from 'fast-check';
import { remoteWorker, withContext } from 'pillion';
import { cookieKey } from '../../../src/middleware/duplicate-jobs/cookie-key';
import { createInstance, defineWorker, eventually, startProxy, useRedis } from '../../support';
import { duplicateJobs } from './support';

const redis = useRedis();
const { setUp, cookies, queued, lifetime } = duplicateJobs(redis);
const A_JID = expect.stringMatching(/^[\da-f]{24}$/);

it('drops a duplicate, and logs and counts it', async () => {
  const { pillion, jobs } = setUp('until_executing');
  const jid = await jobs.performAsync('secret');
  expect(await withContext({ user: 'ada' }, () => jobs.performAsync('secret'))).toBeNull();

  expect(await queued()).toMatchObject([{ jid, idempotency_key: (await cookies())[0] }]);
  expect(await lifetime()).toBeCloseTo(600, -2);
  expect(pillion.logs).toMatchObject([
    { job_status: 'deduplicated', 'duplicate-of': jid, 'deduplication.type': 'until executing', 'meta.user': 'ada' },
  ]);
  expect(JSON.stringify(pillion.logs)).not.toContain('secret');
  expect(await pillion.metrics.registry.metrics()).toMatch(/jobs_deduplicated_total{worker="SpecWorker".*} 1\n/);
});

it.each([undefined, 'none'])('drops nothing with deduplicate: %s', async (deduplicate) => {
  expect(await setUp(deduplicate).jobs.performBulk([[1], [1]])).toEqual([A_JID, A_JID]);
  expect(await cookies()).toEqual([]);
});

it('drops duplicates within a bulk and across its batches', async () => {
  const { jobs } = setUp('until_executed');
  const jids = await jobs.performBulk(Array.from({ length: 2500 }, (_, n) => [n % 700]));
  expect(jids.map(Boolean)).toEqual(jids.map((_, n) => n < 700));
  expect((await queued()).map(({ jid }) => jid)).toEqual(jids.slice(0, 700));
});

it('tells jobs apart by class, arguments and organization, and not by queue or the order of keys', async () => {
  const { pillion, jobs } = setUp('until_executing');
  const other = defineWorker(() => {}, { name: 'Other', deduplicate: 'until_executing' }).via(pillion);
  const inOrganization = (organizationId) => withContext({ organizationId }, () => jobs.performAsync(1));
  const accepted = await Promise.all([
    jobs.performAsync(1),
    jobs.performAsync('1'),
    other.performAsync(1),
    inOrganization(7),
    inOrganization(8),
    jobs.performAsync({ a: 1, b: [{ c: 2n ** 63n, d: 1 }] }),
    jobs.performAsync({ a: 1, b: [{ c: 2n ** 63n + 1n, d: 1 }] }),
  ]);
  const dropped = await Promise.all([
    jobs.set({ queue: 'elsewhere' }).performAsync(1),
    inOrganization('7'),
    jobs.performAsync({ b: [{ d: 1, c: 2n ** 63n }], a: 1 }),
  ]);
  expect(accepted).not.toContain(null);
  expect(dropped).toEqual([null, null, null]);
});

it('gives two lists of arguments one key exactly when they are equal', async () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(1, '1', '{', null),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('a', 'b', 'a":1,"b'), tie('value'), { maxKeys: 2, noNullPrototype: true }),
    ),
  }));
  const reversed = (_, part) =>
    part?.constructor === Object ? Object.fromEntries(Object.entries(part).reverse()) : part;
  const keyOf = (arg, replacer?) => cookieKey('Job', undefined, JSON.stringify([arg], replacer));
  const property = fc.property(value, value, (one, other) => {
    expect(keyOf(one, reversed)).toBe(keyOf(one));
    expect(keyOf(one) === keyOf(other)).toBe(expect.objectContaining({ one }).asymmetricMatch({ one: other }));
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});

it('deduplicates compressed jobs by their real arguments', async () => {
  const text = 'x'.repeat(200_000);
  const jids = await setUp('until_executing').jobs.performBulk([[{ text, n: 1 }], [{ n: 1, text }], [{ n: 2, text }]]);
  expect(jids).toEqual([A_JID, null, A_JID]);
});

it('leaves scheduled jobs out, unless includingScheduled, when the cookie outlives the wait', async () => {
  const { jobs } = setUp('until_executing');
  expect([await jobs.performIn(60, 1), await jobs.performIn(60, 1)]).toEqual([A_JID, A_JID]);
  expect(await cookies()).toEqual([]);

  const including = setUp({ strategy: 'until_executing', includingScheduled: true, ttl: 100 }).jobs;
  expect(await including.performIn(3600, 1)).toEqual(A_JID);
  expect([await including.performIn(60, 1), await including.performAsync(1)]).toEqual([null, null]);
  expect(await lifetime()).toBeCloseTo(3700, -2);
});

it('accepts a job again after the TTL when it was deleted behind its back', async () => {
  const { jobs } = setUp({ strategy: 'until_executed', ttl: 0.3 });
  await jobs.performAsync(1);
  await redis.client.del('queue:pillion');
  await eventually(async () => expect(await jobs.performAsync(1)).toEqual(A_JID));
});

it.each(['organization_maintenance_mode_resume', 'concurrency_limit_resume'])(
  'exempts a push with %s',
  async (flag) => {
    const { pillion, jobs } = setUp('until_executing');
    await jobs.performAsync(1);
    expect(await pillion.push({ class: 'SpecWorker', args: [1] })).toBeNull();
    expect(await pillion.push({ class: 'SpecWorker', args: [1], [flag]: true })).toEqual(A_JID);
  },
);

it('does not take a job that is pushed again for its own duplicate', async () => {
  const { pillion, jobs } = setUp('until_executed');
  const jid = await jobs.performAsync(1);
  expect(await pillion.push(JSON.parse(await redis.client.rpop('queue:pillion')))).toBe(jid);
});

it('leaves no cookie when the job cannot be stored', async () => {
  await redis.client.set('queue:pillion', 'not a list');
  await expect(setUp('until_executing').jobs.performAsync(1)).rejects.toThrow('WRONGTYPE');
  expect(await cookies()).toEqual([]);
});

it('gives the first answers again when the reply to a push is lost', async () => {
  const proxy = await startProxy(redis.port);
  const jobs = setUp('until_executing').Worker.via(createInstance({ redis: proxy.url }));
  await jobs.performAsync(0);
  const swallowed = proxy.swallowReply((request) => request.includes('SpecWorker'));
  expect(await jobs.performBulk([[1], [1]])).toEqual([A_JID, null]);
  await swallowed;
  expect(await queued()).toHaveLength(2);
});

it.each([
  [{ deduplicate: 'until_executed', idempotent: false }, 'deduplicate needs idempotent: true'],
  [{ deduplicate: 'until_done' }, "deduplicate must be one of 'until_executing'"],
  [{ deduplicate: { ttl: 5 } }, 'deduplicate.strategy is missing'],
  [{ deduplicate: { strategy: 'until_executed', ttl: 0 } }, 'deduplicate.ttl must be a positive number'],
  [{ deduplicate: { strategy: 'until_executing', rescheduleOnce: true } }, "needs the strategy 'until_executed'"],
])('refuses %j', (options, message) => {
  expect(() => defineWorker(() => {}, options as never)).toThrow(message);
});

it('is refused for a job that Ruby runs, and works for one that Pillion runs elsewhere', async () => {
  const options = { deduplicate: 'until_executed', idempotent: true } as const;
  expect(() => remoteWorker('RubyJob', options)).toThrow('Ruby would never free its cookie');
  const jobs = remoteWorker('NodeJob', { ...options, runtime: 'pillion' }).via(createInstance({ redis: redis.url }));
  expect(await jobs.performBulk([[1], [1]])).toEqual([A_JID, null]);
});

describe('behind middleware that the application has added', () => {
  it.each([
    ['the organization', (payload, tenant) => (payload['meta.organization_id'] = tenant)],
    ['an argument', (payload, tenant) => payload.args.push(tenant)],
  ])('tells jobs apart by %s that it sets', async (_what, stamp) => {
    const { pillion, jobs } = setUp('until_executing');
    const tenants = [7, 8, 7];
    pillion.clientMiddleware.add((job, next) => (stamp(job.payload, tenants.shift()), next()));
    expect(await jobs.performBulk([[1], [1], [1]])).toEqual([A_JID, A_JID, null]);
  });

  it('frees the cookie of a job that it gave another jid', async () => {
    const { pillion, jobs, ended } = setUp('until_executing');
    pillion.clientMiddleware.add((job, next) => ((job.payload.jid = 'own-1'), next()));
    await jobs.performAsync();
    await pillion.start();
    await ended('done');
    expect(await cookies()).toEqual([]);
  });
});
