import { withContext } from 'pillion';
import { listCronEntries, runCronEntry, setCronStatus } from '../../src/cron/operations';
import { eventually, useRedis } from '../support';
import { cronWorker, EVERY_SECOND, instance, jobsIn, scheduleFile, started } from './support';

const redis = useRedis();
const Report = cronWorker('Report');
const Clock = cronWorker('Clock', { cron: EVERY_SECOND, queue: 'clock' });

const application = (entry = {}) => ({
  workers: [Report, Clock],
  schedule: {
    report: { class: 'Report', cron: '@yearly', args: ['full'], organization_id: 7, ...entry },
    rails: { class: 'RailsJob', cron: 'every day' },
  },
});
const find = async (pillion, wanted) => (await listCronEntries(pillion)).find(({ name }) => name === wanted);

describe('a process that has not loaded the application', () => {
  it('lists what live processes schedule, until they stop', async () => {
    const options = { ...application(), cronFile: scheduleFile(application().schedule) };
    const [first, second] = await Promise.all([started(redis, options), started(redis, options)]);
    const operator = instance(redis);
    await eventually(async () => (await jobsIn(redis, 'clock')).length > 0);
    await first.close();

    const nextYear = new Date(Date.UTC(new Date().getUTCFullYear() + 1, 0));
    expect(await listCronEntries(operator)).toMatchObject([
      { name: 'Clock', firedBy: 'pillion', queue: 'clock', isLive: true, lastRun: expect.any(Date) },
      { name: 'rails', firedBy: 'ruby', className: 'RailsJob', nextRun: undefined },
      { name: 'report', status: 'enabled', organizationId: '7', lastRun: undefined, nextRun: nextYear },
    ]);
    expect(await redis.client.keys('pillion:cron:schedule:*')).toHaveLength(1);

    await second.close();
    expect(await listCronEntries(operator)).toEqual([]);
    for (const key of await redis.client.keys('*cron[:_]*')) expect(await redis.client.ttl(key)).toBeGreaterThan(0);
  });

  it("runs an entry with its worker's options, and none of the caller's context", async () => {
    await started(redis, application({ status: 'disabled' }));
    // The registry is shared by the whole file, so the published worker is made the only one with its name.
    const [key] = await redis.client.keys('pillion:cron:schedule:*');
    await redis.client.set(key, (await redis.client.get(key)).replaceAll('"Report"', '"Elsewhere"'));
    const operator = instance(redis);
    const jid = await withContext({ organizationId: 8, user: 'ann' }, () => runCronEntry(operator, 'report'));

    const [job] = await jobsIn(redis);
    expect(job).toMatchObject({ jid, class: 'Elsewhere', args: ['full'], retry: false, 'meta.organization_id': 7 });
    expect(job).not.toHaveProperty(['meta.user']);
    expect((await find(operator, 'report')).lastRun).toEqual(expect.any(Date));
  });

  it('disables an entry across restarts, and enables it again', async () => {
    const options = application({ cron: EVERY_SECOND });
    const before = await started(redis, options);
    const operator = instance(redis);
    await setCronStatus(operator, 'report', 'disabled');
    await before.close();
    await redis.client.del('queue:cronjob', 'queue:clock');

    await started(redis, options);
    await eventually(async () => (await jobsIn(redis, 'clock')).length >= 2);
    expect(await jobsIn(redis)).toEqual([]);
    expect(await find(operator, 'report')).toMatchObject({ status: 'disabled', nextRun: undefined });

    await setCronStatus(operator, 'report', 'enabled');
    await eventually(async () => (await jobsIn(redis)).length > 0);
  });
});

describe('an operator', () => {
  it('overrides the status in the file, until that changes', async () => {
    async function statusAfterDeploy(status) {
      await (await started(redis, application({ status }))).close();
      return (await find(instance(redis, application({ status })), 'report')).status;
    }
    await setCronStatus(instance(redis, application({ status: 'disabled' })), 'report', 'enabled');
    expect(await statusAfterDeploy('disabled')).toBe('enabled');
    expect(await statusAfterDeploy('enabled')).toBe('enabled');
    expect(await statusAfterDeploy('disabled')).toBe('disabled');
  });

  it("is told of a name that is wrong or Ruby's", async () => {
    const operator = instance(redis, application());
    await expect(runCronEntry(operator, 'reprot')).rejects.toThrow("Did you mean 'report'?");
    await expect(setCronStatus(operator, 'rails', 'disabled')).rejects.toThrow('is left to Ruby');
    expect(await redis.client.keys('*')).toEqual([]);
  });
});
