import { defineWorker, eventually, useRedis } from '../../support';
import { createProbe, limitHelpers, range } from '../limits/support';

const redis = useRedis();
const { serve, push, expectHeld, expectNoKeys, metric } = limitHelpers(redis);
const of = (organization) => ({ 'meta.organization_id': organization });

it('admits no more than the limit in any interval, keeps the order and leaves no key', async () => {
  const ran = [];
  const Worker = defineWorker(
    function (id) {
      // A job is admitted between these two moments, however slow the machine.
      ran.push({ id, gotSlot: this.job.startedAt, began: performance.now() });
    },
    { rateLimit: { limit: 5, interval: 0.2 } },
  );
  const pillion = await serve([Worker]);
  await push(range(3));
  await eventually(() => ran.length === 3);
  await push(range(27, 3));
  await eventually(() => expect(ran.map(({ id }) => id)).toEqual(range(30)));
  for (const n of range(25)) expect(ran[n + 5].began - ran[n].gotSlot).toBeGreaterThanOrEqual(199);
  await expectNoKeys();
  expect(pillion.logs.findLast(({ job_status }) => job_status === 'start')).toMatchObject({ rate_limit_resume: true });
  expect(await redis.client.exists('retry', 'schedule')).toBe(0);
});

it('releases when the interval has passed, and not only once a second', async () => {
  const probe = createProbe({ rateLimit: { limit: 1, interval: 0.01 } });
  probe.open();
  await serve([probe.Worker]);
  await push(range(100));
  await probe.expectStarted(range(100));
});

it('counts each key by itself', async () => {
  const probe = createProbe({ rateLimit: { limit: 2, interval: 3600, per: 'organization' } });
  probe.open();
  const pillion = await serve([probe.Worker], { logJobs: false });
  await push([...range(1000).map((n) => [n, of(1)]), ['other', of(2)]]);
  await probe.expectStarted([0, 1, 'other']);
  await expectHeld(pillion, 998);
  expect(await metric(pillion, 'sidekiq_rate_limit_queue_jobs')).toEqual([998]);
});

it('follows a limit that a deploy has raised, and then removed', async () => {
  const probe = createProbe({ rateLimit: { limit: 1, interval: 3600 } });
  probe.open();
  await push(range(5));
  for (const [Worker, started] of [
    [probe.Worker, 1],
    [probe.declaredWith({ rateLimit: { limit: 3, interval: 3600 } }), 3],
    [probe.declaredWith({}), 5],
  ]) {
    const pillion = await serve([Worker]);
    await probe.expectStarted(range(started));
    await expectHeld(pillion, 5 - started);
    await pillion.close();
  }
});

it('follows an interval that a deploy has shortened, without waiting out the old one', async () => {
  const probe = createProbe({ rateLimit: { limit: 1, interval: 3600 } });
  probe.open();
  await push(range(3));
  const before = await serve([probe.Worker]);
  await expectHeld(before, 2);
  await before.close();
  await serve([probe.declaredWith({ rateLimit: { limit: 1, interval: 0.05 } })]);
  await probe.expectStarted(range(3));
});

describe('with a concurrency limit', () => {
  it('counts no job that the other limit refused, and leaves the backlog where it is', async () => {
    const probe = createProbe({ concurrencyLimit: 1, rateLimit: { limit: 3, interval: 3600 } });
    const pillion = await serve([probe.Worker]);
    await push(range(200));
    await expectHeld(pillion, 199);
    probe.open();
    await probe.expectStarted(range(3));
    const heldByRate = () => redis.client.zcard('pillion:held:rate_limit:SpecWorker');
    await eventually(async () => (await heldByRate()) >= 1);
    const firstMovedAt = performance.now();
    await eventually(async () => (await heldByRate()) >= 3);
    await expectHeld(pillion, 197);
    // Only a sweep, once a second, tries the next job.
    expect(await heldByRate()).toBeLessThan(4 + (performance.now() - firstMovedAt) / 1000);
  });

  it('runs every job when both are reached', async () => {
    const probe = createProbe({ concurrencyLimit: 2, rateLimit: { limit: 20, interval: 0.1 } });
    probe.open();
    await serve([probe.Worker]);
    await push(range(200));
    await eventually(() => expect(probe.started.toSorted((a, b) => a - b)).toEqual(range(200)));
    await expectNoKeys();
  });

  it('lets no tenant that is out of its rate stand in the way of another', async () => {
    const probe = createProbe({ concurrencyLimit: 1, rateLimit: { limit: 1, interval: 3600, per: 'organization' } });
    const pillion = await serve([probe.Worker], { logJobs: false });
    await push([...range(200).map((n) => [n, of(1)]), ['other', of(2)]]);
    await expectHeld(pillion, 200);
    probe.open();
    await probe.expectStarted([0, 'other']);
  });
});

it.each([
  [10, /rateLimit must be an object, not 10/],
  [{ limit: 10 }, /rateLimit.interval is missing/],
  [{ limit: 0, interval: 1 }, /rateLimit.limit must be a whole number from 1 to 1000000, not 0/],
])('refuses the limit %j', (rateLimit, message) => {
  expect(() => defineWorker(() => {}, { rateLimit })).toThrow(message);
});
