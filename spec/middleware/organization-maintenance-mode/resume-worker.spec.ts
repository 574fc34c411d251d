import { QueueManager } from '../../../src/middleware/organization-maintenance-mode/queue-manager';
import { ResumeWorker } from '../../../src/middleware/organization-maintenance-mode/resume-worker';
import { eventually } from '../../support';
import { createGate, defineWorker } from '../../support/instance';
import {
  BUFFER_INDEX,
  bufferKey,
  INITIALIZATION,
  MAINTENANCE,
  payloadOf,
  useOrganizations,
} from '../../support/organizations';

const { redis, postgres, instance, serve, setState, fillBuffer, buffered, queued } = useOrganizations();

const jobs = (count: number, fields = {}) => Array.from({ length: count }, (_, n) => payloadOf(n, fields));

function resumeWorker(options = {}) {
  const pillion = instance(options);
  const worker = new ResumeWorker(pillion.organizations, new QueueManager(pillion), (error) => {
    pillion.errors.push(error as Error);
  });
  const round = async () => {
    await worker.perform();
    while ((await worker.drain()) !== undefined);
  };
  return { pillion, worker, round };
}

test('a round drains, to the end, only the organizations that are out of both states', async () => {
  await postgres.client.query(`INSERT INTO organizations VALUES (5, ${INITIALIZATION}), (6, ${MAINTENANCE}), (1, 1)`);
  for (const id of [1, 5, 6]) await fillBuffer(id, jobs(1, { queue: `of${id}` }));
  await fillBuffer(7, jobs(2100));
  await resumeWorker().round();

  expect((await redis.client.smembers(BUFFER_INDEX)).sort()).toEqual(['5', '6']);
  expect([(await queued()).length, (await queued('of1')).length]).toEqual([2100, 1]);
});

test('a round drains an organization for which the flag is off', async () => {
  for (const id of [7, 8]) await Promise.all([setState(id, MAINTENANCE), fillBuffer(id, jobs(1))]);
  await resumeWorker({ organizations: { exempt: ['7'] } }).round();
  expect(await redis.client.smembers(BUFFER_INDEX)).toEqual(['8']);
});

test('a round gives a quiet buffer its 30 days again, and forgets one that has expired', async () => {
  await Promise.all([setState(7, MAINTENANCE), setState(8, MAINTENANCE), fillBuffer(7, jobs(1))]);
  await redis.client.multi().expire(bufferKey(7), 100).sadd(BUFFER_INDEX, 8).exec();
  await resumeWorker().round();

  expect(await redis.client.ttl(bufferKey(7))).toBeCloseTo(30 * 24 * 3600, -3);
  expect(await redis.client.smembers(BUFFER_INDEX)).toEqual(['7']);
});

test('the drain stops between batches when maintenance begins again', async () => {
  await fillBuffer(7, jobs(2500));
  const { pillion, worker } = resumeWorker();
  await worker.perform();
  await worker.drain();
  expect(await pillion.maintenance.status(7)).toMatchObject({ buffered: 1500, resumed: 1000 });

  await setState(7, INITIALIZATION);
  expect(await worker.drain()).toBeUndefined();
  expect(await pillion.maintenance.status(7)).toMatchObject({ buffered: 1500, resumed: null });
});

test('a large buffer holds up no other', async () => {
  await Promise.all([fillBuffer(7, jobs(2500)), fillBuffer(8, jobs(3))]);
  const { worker } = resumeWorker();
  await worker.perform();
  await worker.drain();
  expect(await redis.client.smembers(BUFFER_INDEX)).toEqual(['7']);
});

test('resumeRate holds for all processes together', async () => {
  await fillBuffer(7, jobs(110, { queue: 'elsewhere' }));
  const startedAt = performance.now();
  await Promise.all([1, 2, 3].map(() => instance({ organizations: { resumeRate: 100 } }).start()));
  await buffered(7, 0);

  expect(performance.now() - startedAt).toBeGreaterThan(950);
  expect(await queued('elsewhere')).toHaveLength(110);
});

test('the buffer of a deleted organization is dropped, and can be restored once the row is back', async () => {
  await fillBuffer(9, jobs(3));
  const { pillion, round } = resumeWorker();
  await round();

  expect(await queued()).toEqual([]);
  expect(pillion.logged('dropped')).toMatchObject([{ severity: 'WARN', gl_organization_id: 9, jobs: 3 }]);
  expect(await pillion.metrics.registry.metrics()).toMatch(/maintenance_mode_dropped_jobs_total\S* 3/);
  expect(await pillion.maintenance.list()).toMatchObject([{ id: '9', state: 'missing', dropped: { jobs: 3 } }]);
  await expect(pillion.maintenance.restore(9)).rejects.toThrow('Cannot restore: there is no organization 9');

  await postgres.client.query('INSERT INTO organizations VALUES (9, 4)');
  expect(await pillion.maintenance.restore(9)).toBe(3);
  await round();
  expect(await queued()).toHaveLength(3);
});

test('a buffer is neither dropped nor drained, and does not expire, while the table cannot be read', async () => {
  await fillBuffer(7, jobs(3));
  await postgres.client.query('DROP TABLE organizations');
  const { pillion, round } = resumeWorker();
  await round();

  await buffered(7, 3);
  expect(await redis.client.ttl(bufferKey(7))).toBeGreaterThan(0);
  expect(pillion.errors[0].message).toMatch(/does not exist\. Create it with "pillion org setup"/);
});

test('a job that reaches the buffer after it was drained does not wait for the next round', async () => {
  const pillion = instance();
  await serve(pillion);
  await fillBuffer(7, jobs(1));
  await eventually(() => expect(pillion.ran).toEqual([0]));
});

test('a process that stops leaves its drain to another at once', async () => {
  await fillBuffer(7, jobs(50));
  const slow = instance({ organizations: { resumeRate: 0.1 } });
  await slow.start();
  await buffered(7, 49);
  await slow.close();
  expect(await redis.client.exists('pillion:maintenance:lease:7')).toBe(0);
});

test('limits apply to resumed jobs', async () => {
  const seen = { running: 0, most: 0, done: 0 };
  const Limited = defineWorker(
    async () => {
      seen.most = Math.max(seen.most, ++seen.running);
      await redis.client.ping();
      seen.running--;
      seen.done++;
    },
    { concurrencyLimit: 2 },
  );
  await fillBuffer(7, jobs(40));
  await instance({ workers: [Limited], concurrency: 10 }).start();

  await eventually(() => seen.done === 40);
  expect(seen.most).toBeLessThanOrEqual(2);
});

test('jobs that a limit held are buffered when their turn comes, and leave its slot to other organizations', async () => {
  const { open, opened } = createGate();
  const ran = [];
  const Limited = defineWorker((n) => (ran.push(n), opened), { concurrencyLimit: 1 });
  const pillion = instance({ workers: [Limited] });
  await serve(pillion);
  for (const n of [0, 1, 2]) await pillion.enqueue(7, n, Limited);
  await pillion.enqueue(8, 'other', Limited);
  await eventually(async () => (await redis.client.zcard('pillion:held:concurrency_limit:SpecWorker')) === 3);
  await pillion.maintenance.start(7);
  await pillion.maintenance.confirm(7);
  open();

  await buffered(7, 2);
  await eventually(() => expect(ran).toEqual([0, 'other']));
  await pillion.maintenance.finish(7);
  await eventually(() => expect(ran).toEqual([0, 'other', 1, 2]));
});
