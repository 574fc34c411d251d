import { withContext } from 'pillion';
import { Admin } from 'pillion/admin';
import { eventually, usePostgres, useRedis } from '../../support';
import { createProbe, limitHelpers, range } from './support';

const redis = useRedis();
const postgres = usePostgres();
const { serve, push, expectHeld, expectNoKeys } = limitHelpers(redis);

it('lets a held job absorb duplicates, and frees its cookie when it is deleted', async () => {
  const probe = createProbe({ concurrencyLimit: 1, deduplicate: 'until_executing' });
  const pillion = await serve([probe.Worker]);
  const enqueue = (id) => probe.Worker.via(pillion).performAsync(id);
  for (const id of range(3)) await enqueue(id);
  await expectHeld(pillion, 2);
  expect(await enqueue(1)).toBeNull();

  const { jobs } = new Admin(pillion);
  await jobs.delete((await jobs.list('held:concurrency_limit:SpecWorker')).jobs[0].handle);
  expect(await enqueue(1)).toEqual(expect.any(String));
  probe.open();
  await probe.expectStarted([0, 2, 1]);
  await expectNoKeys();
  expect(await redis.client.keys('pillion:duplicate:*')).toEqual([]);
});

it('passes over released jobs that maintenance buffers, and limits them again when they resume', async () => {
  await postgres.client.query('CREATE TABLE organizations (id bigint PRIMARY KEY, state smallint NOT NULL)');
  await postgres.client.query('INSERT INTO organizations VALUES (1, 4), (2, 4)');
  const probe = createProbe({ concurrencyLimit: 1 });
  const pillion = await serve([probe.Worker], { database: { url: postgres.url }, organizations: true, logJobs: false });
  const enqueue = (organizationId, ids) =>
    withContext({ organizationId }, () => probe.Worker.via(pillion).performBulk(ids.map((id) => [id])));
  await enqueue(2, ['first']);
  await enqueue(1, range(200));
  await enqueue(2, ['last']);
  await expectHeld(pillion, 201);

  await pillion.maintenance.start(1);
  await pillion.maintenance.confirm(1);
  await pillion.maintenance.wait(1);
  probe.finish('first');
  await probe.expectStarted(['first', 'last']);
  await pillion.maintenance.finish(1);
  await eventually(async () => (await redis.client.zcard('pillion:held:concurrency_limit:SpecWorker')) === 200);
  expect(probe.started).toHaveLength(2);
  probe.open();
  await probe.expectStarted(['first', 'last', ...range(200)]);
  await expectNoKeys();
});

it('counts the time held against the urgency, and not as time in the queue', async () => {
  const probe = createProbe({ concurrencyLimit: 1, urgency: 'high' });
  const pillion = await serve([probe.Worker]);
  const now = Date.now() / 1000;
  await push([[0, { pillion_limit: 'SpecWorker', concurrency_limit_buffered_at: now - 100, enqueued_at: now }]]);
  await probe.expectStarted([0]);
  const line = pillion.logs.find(({ job_status }) => job_status === 'start');
  expect(line.concurrency_limit_buffering_duration_s).toBe(100);
  expect(line.scheduling_latency_s - line.queue_duration_s).toBeCloseTo(100);
});
