import { Current, remoteWorker, withContext } from 'pillion';
import { listCronEntries, setCronStatus } from '../../src/cron/operations';
import { eventually, onCleanup, startProxy, startRedis, useRedis } from '../support';
import { cronWorker, dailyAt, EVERY_SECOND, instance, jobsIn, MINUTE, redisNow, started } from './support';

const redis = useRedis();
const Report = cronWorker('Report');
// Its jobs show that a process has been through its due entries.
const Clock = cronWorker('Clock', { cron: EVERY_SECOND, queue: 'clock' });

const claimsOf = (name) => redis.client.zrange(`cron_job:default:${name}:enqueued`, 0, -1);
const withReport = (entry, options = {}) => ({
  workers: [Report],
  schedule: { report: { class: 'Report', ...entry } },
  ...options,
});

async function ticksPass(count = 2) {
  const before = await redis.client.llen('queue:clock');
  await eventually(async () => (await redis.client.llen('queue:clock')) >= before + count);
}

/** Leaves Redis as a process would have that scheduled the entry until `minutes` ago. */
async function stoppedAgo(minutes, options, name = 'report') {
  await (await started(redis, options)).close();
  await redis.client.hset(`pillion:cron:entry:${name}`, 'cursor', (await redisNow(redis)) - minutes * MINUTE);
}

let rounds = 0;

/** Runs a process until it has been through its due entries, which an overdue one of its own shows. */
async function firstRound(options) {
  const name = `round_${++rounds}`;
  const marker = { [name]: { class: 'Report', cron: dailyAt((await redisNow(redis)) - MINUTE), queue: name } };
  await stoppedAgo(2, { workers: [Report], schedule: marker }, name);
  const pillion = await started(redis, { ...options, schedule: { ...options.schedule, ...marker } });
  await eventually(async () => (await redis.client.exists(`queue:${name}`)) === 1);
  await pillion.close();
  return pillion;
}

describe('firing', () => {
  it('pushes one job for each tick, however many processes run', async () => {
    const fleet = await Promise.all([1, 2, 3].map(() => started(redis, { workers: [Clock] })));
    await ticksPass(3);
    await Promise.all(fleet.map((pillion) => pillion.close()));

    const fired = fleet.flatMap((pillion) => pillion.said('Enqueued the cron entry'));
    const jobs = await jobsIn(redis, 'clock');
    expect(new Set(fired.map(({ tick }) => tick)).size).toBe(jobs.length);
    expect(jobs[0]).toMatchObject({ class: 'Clock', args: [], retry: false });
    expect(await redis.client.keys('cron_job*')).toEqual(['cron_job:default:Clock:enqueued']);
  });

  it('fires each of many entries once, a few to a script', async () => {
    const cron = dailyAt((await redisNow(redis)) - MINUTE);
    const numbers = Array.from({ length: 300 }, (_, n) => n);
    const schedule = Object.fromEntries(numbers.map((n) => [`e${n}`, { class: 'Report', cron, args: [n] }]));
    const options = { workers: [Report], schedule };
    await (await started(redis, options)).close();
    const cursor = (await redisNow(redis)) - 2 * MINUTE;
    await Promise.all(numbers.map((n) => redis.client.hset(`pillion:cron:entry:e${n}`, 'cursor', cursor)));
    const monitor = await redis.client.monitor();
    onCleanup(() => monitor.disconnect());
    const pushes: number[] = [];
    monitor.on('monitor', (_, [command, , ...jobs]) => command === 'LPUSH' && pushes.push(jobs.length));

    await Promise.all([started(redis, options), started(redis, options)]);
    await eventually(() => expect(pushes.reduce((sum, size) => sum + size, 0)).toBe(300));
    expect(Math.max(...pushes)).toBeLessThanOrEqual(40);
    expect((await jobsIn(redis)).map(({ args }) => args[0]).sort((a, b) => a - b)).toEqual(numbers);
  });

  it('pushes one job when hosts wake for a tick a second apart', async () => {
    const entry = { cron: dailyAt((await redisNow(redis)) - MINUTE) };
    await stoppedAgo(5, withReport(entry));
    const late = instance(redis, withReport(entry));
    const held = Promise.withResolvers<void>();
    let attempt;
    late.clientMiddleware.add({
      name: 'Late',
      appliesTo: ({ name }) => name === 'Report',
      call: (job, next) => ((attempt = job), held.promise.then(next)),
    });
    await late.start();
    await eventually(() => Boolean(attempt));
    await firstRound(withReport(entry));
    held.resolve();

    await eventually(() => expect(attempt.status).toBe('dropped'));
    expect(await jobsIn(redis)).toHaveLength(1);
  });

  it('claims no tick whose job could not be stored, and tries again', async () => {
    const options = withReport({ cron: dailyAt((await redisNow(redis)) - MINUTE) });
    await stoppedAgo(5, options);
    await redis.client.set('queue:cronjob', 'in the way');
    const pillion = await started(redis, options);
    await eventually(() => pillion.said('WRONGTYPE').length > 0);
    expect(await claimsOf('report')).toEqual([]);

    await redis.client.del('queue:cronjob');
    await eventually(async () => expect(await jobsIn(redis)).toHaveLength(1));
  });

  it('starts on a full Redis, works its queue, and fires once there is room', async () => {
    const full = await startRedis();
    await full.client.lpush('queue:idle', '{"class":"Report","args":[]}');
    await full.client.config('SET', 'maxmemory', '1');
    const pillion = await started(full, { workers: [Clock, Report] });
    await eventually(() => pillion.said('Clock was not enqueued').length > 0);
    await eventually(() => pillion.logs.some((line) => line.class === 'Report' && line.job_status === 'done'));
    expect(await jobsIn(full, 'clock')).toEqual([]);

    await full.client.config('SET', 'maxmemory', '0');
    await eventually(async () => (await jobsIn(full, 'clock')).length > 0);
    await pillion.close();
  });

  it('does not make up a tick whose job middleware cancelled', async () => {
    const options = withReport({ cron: dailyAt((await redisNow(redis)) - MINUTE) });
    await stoppedAgo(5, options);
    const cancelling = instance(redis, options);
    cancelling.clientMiddleware.add({ name: 'Cancel', call: () => {} });
    await cancelling.start();
    await eventually(async () => expect(await claimsOf('report')).toHaveLength(1));
    await firstRound(options);
    expect(await jobsIn(redis)).toEqual([]);
  });

  it('counts a tick whose job is a duplicate as fired', async () => {
    const Unique = cronWorker('Unique', { cron: EVERY_SECOND, idempotent: true, deduplicate: 'until_executed' });
    await started(redis, { workers: [Unique] });
    await eventually(async () => (await claimsOf('Unique')).length >= 2);
    expect(await jobsIn(redis)).toHaveLength(1);
  });

  it('goes on after an outage of Redis', async () => {
    const proxy = await startProxy(redis.port);
    const pillion = await started(proxy, { workers: [Clock] });
    proxy.refuse();
    proxy.drop();
    await eventually(() => pillion.logs.some(({ level }) => level >= 50));
    await proxy.restore();
    await ticksPass();
    expect(new Set(await claimsOf('Clock')).size).toBeGreaterThanOrEqual(2);
  });

  it('fires nothing when quiet, or with cron: false', async () => {
    const options = { workers: [Report], schedule: { report: { class: 'Report', cron: EVERY_SECOND } } };
    const quiet = await started(redis, options);
    await quiet.server.quiet();
    await started(redis, { ...options, cron: false });
    await started(redis, { workers: [Clock] });
    await ticksPass(1);
    await redis.client.del('queue:cronjob');
    await ticksPass();
    expect(await jobsIn(redis)).toEqual([]);
  });

  it('fires declared remote workers, and leaves other classes to Ruby', async () => {
    remoteWorker('DigestJob', { queue: 'mailers' });
    const schedule = {
      digest: { class: 'DigestJob', cron: EVERY_SECOND, args: [1], retry: 2, date_as_argument: true },
      rails: { class: 'RailsJob', cron: 'every second' },
    };
    const pillion = await started(redis, { schedule });
    const [job] = await eventually(
      async () => (await redis.client.llen('queue:mailers')) > 0 && jobsIn(redis, 'mailers'),
    );
    expect(job).toMatchObject({ class: 'DigestJob', retry: 2, args: [1, expect.closeTo(job.created_at, -2)] });
    expect(pillion.said('1 scheduled, 1 left to Ruby')).toMatchObject([{ left_to_ruby: ['rails'] }]);
    expect(pillion.said('Nothing fires these cron entries: rails (RailsJob).')).toHaveLength(1);
    expect(await redis.client.smembers('queues')).toEqual(['mailers']);
  });

  it('stops the start at an expression that cannot be read', async () => {
    await expect(started(redis, withReport({ cron: '0 25 * * *' }))).rejects.toThrow(
      /schedule.yml:1: cannot read '0 25 \* \* \*', the cron of 'report': '25' is not a valid hour/,
    );
    await expect(started(redis, { workers: [cronWorker('Odd', { cron: 'daily' })] })).rejects.toThrow("of 'Odd'");
    expect(await redis.client.keys('*')).toEqual([]);
  });

  it('warns once of a queue that no live process serves', async () => {
    await started(redis, { queues: ['cronjob'] });
    const pillion = await started(redis, withReport({ cron: EVERY_SECOND }, { workers: [Report, Clock] }));
    await ticksPass(1);
    expect(pillion.said('no live process serves')).toMatchObject([{ cron_entry: 'Clock', queue: 'clock' }]);
  });

  it('sends Redis nothing for entries that are not due', async () => {
    const cron = dailyAt((await redisNow(redis)) - MINUTE);
    const schedule = Array.from({ length: 1000 }, (_, index) => ({ name: `r${index}`, class: 'Report', cron }));
    const pillion = await started(redis, { workers: [Report, Clock], schedule });
    await redis.client.config('RESETSTAT');
    await ticksPass(1);
    const [, calls] = /cmdstat_hmget:calls=(\d+)/.exec(await redis.client.info('commandstats'));
    expect(Number(calls)).toBeLessThan(500);
    expect(await listCronEntries(pillion)).toHaveLength(1001);
  });
});

describe('a tick that no process was there for', () => {
  let cron;
  beforeEach(async () => (cron = dailyAt((await redisNow(redis)) - 10 * MINUTE)));

  async function jobsAfterDeploy(options) {
    await Promise.all([firstRound(options), firstRound(options)]);
    return (await jobsIn(redis)).length;
  }

  it('is made up once after a deploy that spans it', async () => {
    const tick = (await redisNow(redis)) + 2000;
    const options = withReport({ cron: dailyAt(tick) });
    await stoppedAgo(0.5, options);
    await eventually(async () => (await redisNow(redis)) > tick);
    expect(await jobsAfterDeploy(options)).toBe(1);
    expect(await jobsAfterDeploy(options)).toBe(1);
  });

  it('is made up once however many were missed', async () => {
    const minute = new Date(await redisNow(redis)).getUTCMinutes();
    const options = withReport({ cron: `${[40, 45, 50].map((later) => (minute + later) % 60).join()} * * * *` });
    await stoppedAgo(600, options);
    expect(await jobsAfterDeploy(options)).toBe(1);
  });

  it('is skipped with a warning outside the window', async () => {
    await stoppedAgo(30, withReport({ cron }));
    const pillion = await firstRound(withReport({ cron }, { cronCatchUp: 300 }));
    expect(await jobsIn(redis)).toEqual([]);
    expect(pillion.said('is not made up')).toMatchObject([{ cron_entry: 'report' }]);
  });

  it('does not fire for a new entry', async () => {
    expect(await jobsAfterDeploy(withReport({ cron }))).toBe(0);
  });

  it('does not fire for a changed expression', async () => {
    await stoppedAgo(30, withReport({ cron: '@yearly' }));
    expect(await jobsAfterDeploy(withReport({ cron }))).toBe(0);
  });

  it('does not fire if the entry was disabled at the time', async () => {
    const operator = instance(redis, withReport({ cron }));
    await setCronStatus(operator, 'report', 'disabled');
    await stoppedAgo(30, withReport({ cron }));
    await setCronStatus(operator, 'report', 'enabled');
    expect(await jobsAfterDeploy(withReport({ cron }))).toBe(0);
  });
});

describe('the context of a cron job', () => {
  it('has the organization that its entry names, and nothing of whoever started the process', async () => {
    const seen = [];
    const Tenant = cronWorker('Tenant', {}, () => void seen.push(Current.fields));
    const schedule = { tenant: { class: 'Tenant', cron: EVERY_SECOND, organization_id: 7 } };
    await withContext({ organizationId: 8, user: 'ann' }, () =>
      started(redis, { workers: [Tenant, Clock], schedule, queues: ['cronjob'] }),
    );
    await eventually(() => seen.length >= 2);
    expect(seen[0]).toMatchObject({ 'meta.organization_id': 7, 'meta.root_caller_id': 'Cronjob' });
    expect(seen[0]).not.toHaveProperty(['meta.user']);
    expect(seen[0].correlation_id).not.toBe(seen[1].correlation_id);
    expect((await jobsIn(redis, 'clock'))[0]).not.toHaveProperty(['meta.organization_id']);
  });

  it('has only the organization of code that enqueues it', async () => {
    const context = { organizationId: 8, user: 'ann', projectId: 3, correlationId: 'request' };
    await withContext(context, () => Report.via(instance(redis)).performAsync());
    const [job] = await jobsIn(redis);
    expect(job['meta.organization_id']).toBe(8);
    expect(JSON.stringify(job)).not.toMatch(/ann|project|request/);
  });
});
