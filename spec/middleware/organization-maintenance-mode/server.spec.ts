import { CronjobWorker, Current, withContext, worker } from 'pillion';
import { eventually, startProxy } from '../../support';
import { defineWorker } from '../../support/instance';
import {
  ACTIVE,
  BUFFER_INDEX,
  bufferKey,
  INITIALIZATION,
  MAINTENANCE,
  payloadOf,
  useOrganizations,
} from '../../support/organizations';

const { redis, postgres, instance, serve, setState, buffered, fillBuffer } = useOrganizations();

const DAYS_30 = 30 * 24 * 3600;
const counts = (pillion) =>
  pillion.metrics.registry.getSingleMetricAsString(`sidekiq_organization_maintenance_mode_jobs_total`);

test('in maintenance a job is buffered, while those of other organizations and of none run', async () => {
  await setState(7, MAINTENANCE);
  const pillion = instance();
  const jid = await pillion.enqueue(7, 'held');
  await pillion.enqueue(8, 'other');
  await pillion.enqueue(undefined, 'none');
  await pillion.start();

  const [entry] = await buffered(7, 1);
  await eventually(() => expect(new Set(pillion.ran)).toEqual(new Set(['none', 'other'])));
  expect(JSON.parse(entry)).toMatchObject({ jid, args: ['held'], queue: 'pillion' });
  expect(await redis.client.smembers(BUFFER_INDEX)).toEqual(['7']);
  expect(pillion.logged('buffered')).toMatchObject([
    { class: 'SpecWorker', jid, gl_organization_id: 7, job_event: 'maintenance' },
  ]);
  expect(JSON.stringify(pillion.logged('buffered'))).not.toContain('held');
  expect(await counts(pillion)).toContain('{worker="SpecWorker",action="buffered"} 1');
});

test('each write gives the buffer 30 days, and jobs stand in it in order', async () => {
  await setState(7, MAINTENANCE);
  const pillion = instance();
  await serve(pillion);
  await pillion.enqueue(7, 0);
  await buffered(7, 1);
  await redis.client.expire(bufferKey(7), 100);
  await redis.client.lpush('queue:pillion', ...Array.from({ length: 200 }, (_, n) => payloadOf(n + 1)));

  const entries = await buffered(7, 201);
  expect(entries.map((entry) => JSON.parse(entry).args[0])).toEqual([...entries.keys()]);
  expect(await redis.client.ttl(bufferKey(7))).toBeGreaterThan(DAYS_30 - 100);
});

test('in maintenance_initialization a job runs, and is logged as filtered', async () => {
  await setState(7, INITIALIZATION);
  const pillion = instance();
  await pillion.enqueue(7, 'runs');
  await pillion.start();

  await eventually(() => expect(pillion.ran).toEqual(['runs']));
  expect(pillion.logged('filtered')).toMatchObject([{ gl_organization_id: 7 }]);
  expect(await counts(pillion)).toContain('{worker="SpecWorker",action="filtered"} 1');
});

test('a cron job is skipped and frees its cookie, so that the next tick is accepted', async () => {
  const ran = [];
  @worker({
    name: 'TickWorker',
    featureCategory: 'specs',
    urgency: 'low',
    idempotent: true,
    deduplicate: 'until_executed',
  })
  class TickWorker extends CronjobWorker {
    perform() {
      ran.push(Current.organizationId);
    }
  }
  await setState(7, MAINTENANCE);
  const pillion = instance({ workers: [TickWorker] });
  const tick = () => withContext({ organizationId: 7 }, () => TickWorker.via(pillion).performAsync());
  await tick();
  await pillion.start();

  await eventually(() => expect(pillion.logged('skipped')).toMatchObject([{ gl_organization_id: 7 }]));
  expect(await counts(pillion)).toContain('{worker="TickWorker",action="skipped"} 1');
  await setState(7, INITIALIZATION);
  await eventually(async () => (await tick()) !== null);
  await eventually(() => expect(ran).toEqual([7]));
  await buffered(7, 0);
});

test('7, "7" and "007" are one organization, and an id that the column cannot hold is none', async () => {
  await setState(7, MAINTENANCE);
  const pillion = instance();
  for (const id of [7, '7', '007', 'seven', '9'.repeat(30)]) await pillion.enqueue(id, String(id));
  await pillion.start();

  await buffered(7, 3);
  await eventually(() => expect(pillion.ran).toEqual(['seven', '9'.repeat(30)]));
  expect(pillion.logged('buffered').map((line) => line.gl_organization_id)).toEqual([7, 7, 7]);
});

test('a job is judged by the organization that organizationOf derives', async () => {
  await setState(7, MAINTENANCE);
  const pillion = instance({ organizationOf: ({ args }) => args[0] as number });
  await redis.client.lpush('queue:pillion', payloadOf(7, { 'meta.organization_id': undefined }));
  await pillion.start();
  expect(await buffered(7, 1)).toHaveLength(1);
});

test.each([
  ['organizations is not configured', undefined],
  ['the flag is off', { enforce: false }],
  ['the flag is off for it', { enforce: async (id) => id !== '7' }],
  ['it is exempt', { exempt: [7] }],
])('a job runs in maintenance when %s', async (_, organizations) => {
  await setState(7, MAINTENANCE);
  const pillion = instance({ organizations });
  await pillion.enqueue(7, 'runs');
  await pillion.start();

  await eventually(() => expect(pillion.ran).toEqual(['runs']));
  expect(await pillion.organizations.isUnderMaintenance(7)).toBe(false);
});

test('a server that is configured after its start enforces, and resumes when the flag goes off', async () => {
  await setState(7, MAINTENANCE);
  const pillion = instance({ organizations: false });
  await pillion.start();
  pillion.configure({ organizations: true });
  await pillion.enqueue(7, 'later');
  await buffered(7, 1);

  pillion.configure({ organizations: { enforce: false } });
  await eventually(() => expect(pillion.ran).toEqual(['later']));
});

test('an enforce function that gives no boolean puts the job back, and says why', async () => {
  await setState(7, MAINTENANCE);
  const pillion = instance({ organizations: { enforce: (() => undefined) as never } });
  await pillion.enqueue(7, 'waits');
  await pillion.start();

  await eventually(async () => (await redis.client.zcard('schedule')) === 1);
  expect(pillion.errors[0].message).toBe(
    'organizations.enforce gave undefined for organization 7. Return true or false.',
  );
  expect(pillion.ran).toEqual([]);
});

test.each(['refuse', 'halfOpen'] as const)(
  'while Postgres cannot be read (%s), a job waits and spends no retry, and jobs with no organization carry on',
  async (fault) => {
    const proxy = await startProxy(postgres.port);
    await Promise.resolve(proxy[fault]());
    const pillion = instance({ database: { url: postgres.url.replace(`:${postgres.port}`, `:${proxy.port}`) } });
    for (let n = 0; n < 20; n++) await pillion.enqueue(7, n);
    await pillion.enqueue(undefined, 'none');
    await pillion.start();

    await eventually(() => expect(pillion.ran).toEqual(['none']));
    const [waiting] = (await eventually(async () => {
      const entries = await redis.client.zrange('schedule', '0', '-1');
      return entries.length > 0 && entries;
    })) as string[];
    expect(JSON.parse(waiting).retry_count).toBeUndefined();
    expect(pillion.errors[0].message).toContain('PostgreSQL at');

    await proxy.restore();
    await eventually(() => expect(pillion.ran).toHaveLength(21));
    expect(await redis.client.exists('retry', 'dead')).toBe(0);
  },
);

test('a resumed job is the job that was buffered, and runs in its context', async () => {
  const seen = [];
  const Worker = defineWorker(function (...args) {
    seen.push({ args, jid: this.jid, user: Current.user, correlationId: Current.correlationId });
  });
  const pillion = instance({ workers: [Worker] });
  await serve(pillion);
  await pillion.maintenance.start(7);
  await pillion.maintenance.confirm(7, { wait: true });
  // Large enough to be compressed.
  const args = [2n ** 63n - 1n, 'x'.repeat(200_000)];
  const context = { organizationId: 7, user: 'ada', correlationId: 'abc' };
  const jid = await withContext(context, () => Worker.via(pillion).performAsync(...args));
  await buffered(7, 1);

  await pillion.maintenance.finish(7);
  await eventually(() => expect(seen).toEqual([{ args, jid, user: 'ada', correlationId: 'abc' }]));
  expect(pillion.logged('resumed')).toMatchObject([{ jid, gl_organization_id: 7, correlation_id: 'abc' }]);
  expect(await counts(pillion)).toContain('{worker="SpecWorker",action="resumed"} 1');
  await eventually(async () => expect(await redis.client.keys('pillion:*maintenance*')).toEqual([]));
});

test('a job returns to the queue that it was taken from, whatever its payload says', async () => {
  await setState(7, MAINTENANCE);
  await redis.client.lpush('queue:pillion', payloadOf(1, { queue: 'stale' }));
  await instance().start();
  expect(JSON.parse((await buffered(7, 1))[0]).queue).toBe('pillion');
});

describe('the resume flag', () => {
  test.each(['until_executing', 'until_executed'] as const)(
    'lets a job that absorbed its duplicates (%s) past its own cookie',
    async (deduplicate) => {
      const ran = [];
      const Worker = defineWorker((n) => ran.push(n), { deduplicate });
      await setState(7, MAINTENANCE);
      const pillion = instance({ workers: [Worker] });
      await pillion.start();
      await pillion.enqueue(7, 'once', Worker);
      await buffered(7, 1);
      expect(await pillion.enqueue(7, 'once', Worker)).toBeNull();

      await pillion.maintenance.finish(7);
      await eventually(() => expect(ran).toEqual(['once']));
      await eventually(async () => (await pillion.enqueue(7, 'once', Worker)) !== null);
    },
  );

  test('does not get a job past a maintenance that has begun again', async () => {
    await setState(7, MAINTENANCE);
    await redis.client.lpush('queue:pillion', payloadOf(1, { organization_maintenance_mode_resume: true }));
    const pillion = instance();
    await pillion.start();
    await buffered(7, 1);
    expect(pillion.ran).toEqual([]);
  });

  test('does not stay on the job for its retry', async () => {
    await fillBuffer(7, [payloadOf(1, { retry: true })]);
    await instance({ workers: [defineWorker(() => Promise.reject(new Error('no')))] }).start();
    await eventually(async () => (await redis.client.zcard('retry')) === 1);
    expect((await redis.client.zrange('retry', '0', '0'))[0]).not.toContain('organization_maintenance_mode_resume');
  });
});

test('isUnderMaintenance is true in both states, and needs no server to be up to date', async () => {
  const { organizations } = instance();
  const answers = [];
  for (const state of [ACTIVE, INITIALIZATION, MAINTENANCE, 1]) {
    await setState(7, state);
    answers.push(await organizations.isUnderMaintenance('7'));
  }
  expect(answers).toEqual([false, true, true, false]);
  expect(await organizations.isUnderMaintenance(404)).toBe(false);
  await expect(organizations.isUnderMaintenance('x')).rejects.toThrow("'x' is not an organization's id");
});

test('a job that has crashed three processes calls its hooks only after the maintenance', async () => {
  await setState(7, MAINTENANCE);
  const pillion = instance();
  const deaths = [];
  pillion.onDeath((error) => deaths.push(error.name));
  await redis.client.lpush('queue:pillion', payloadOf(1, { pillion_crashes: 3 }));
  await serve(pillion);
  await eventually(async () => (await redis.client.zcard('schedule')) === 1);
  expect(deaths).toEqual([]);

  await setState(7, ACTIVE);
  await redis.client.zadd('schedule', 0, (await redis.client.zrange('schedule', 0, 0))[0]);
  await eventually(() => expect(deaths).toEqual(['ProcessCrashedError']));
});
