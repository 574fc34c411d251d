import { eventually, startPillion, tempProject, useRedis } from '../support';
import { dailyAt, EVERY_SECOND, jobsIn, MINUTE, redisNow, workersFile } from './support';

const redis = useRedis();

const SCHEDULE = `nightly:\n  class: Report\n  cron: '@yearly'\n"rails\\e[2J":\n  class: RailsJob\n  cron: every day\n`;
const SHOW_LOADED = `process.on('exit', () => console.log('loaded:', ...['node-cron', 'yaml'].filter((name) =>
  Object.keys(require.cache).some((file) => file.includes('/node_modules/' + name + '/'))), '.'));\n`;

const cli = (cwd, ...args) => startPillion({ cwd, args, env: { REDIS_URL: redis.url } });
const serve = (files, ...flags) => cli(tempProject(files), '-r', './workers.js', '-q', 'idle', ...flags);

async function cron(cwd, ...args) {
  const child = cli(cwd, 'cron', ...args);
  return { code: (await child.exited).code, output: child.output };
}

describe('pillion cron', () => {
  it('lists, runs, disables and enables what a live process schedules', async () => {
    await serve({ 'workers.js': workersFile('Report'), 'config/sidekiq_cron_jobs.yml': SCHEDULE }).ready();
    const elsewhere = tempProject();
    expect(await cron(elsewhere, 'run', 'nightly')).toEqual({ code: 0, output: expect.stringContaining('JID-') });
    expect(await jobsIn(redis)).toMatchObject([{ class: 'Report', retry: false }]);

    const { output } = await cron(elsewhere, 'list');
    expect(output).toMatch(/^nightly +Report +@yearly +cronjob +enabled +20\S+Z +20\d\d-01-01T00:00:00Z +Pillion$/m);
    expect(output).toMatch(/^rails\\u001b\[2J +RailsJob .* left to Ruby \(not loaded there\)$/m);

    expect(await cron(elsewhere, 'disable', 'nightly')).toEqual({ code: 0, output: 'nightly is disabled\n' });
    expect(JSON.parse((await cron(elsewhere, 'list', '--json')).output)[0].status).toBe('disabled');
    expect(await cron(elsewhere, 'enable', 'nightly')).toEqual({ code: 0, output: 'nightly is enabled\n' });
  });

  it('reads the application when nothing runs', async () => {
    const cwd = tempProject({ 'workers.js': workersFile('Report'), 'config/schedule.yml': SCHEDULE });
    expect((await cron(cwd, 'list', '-r', './workers.js')).output).toMatch(/^nightly.*no live Pillion process/m);
    expect(await cron(cwd, 'run', 'weekly')).toEqual({ code: 1, output: expect.stringContaining('no cron entry') });
  });
});

describe('a process', () => {
  it.each([
    ['no schedule', {}, [], 'loaded: .'],
    ['--no-cron', { cron: EVERY_SECOND }, ['--no-cron'], 'loaded: .'],
    ['no schedule file', { cron: '@yearly' }, [], 'loaded: node-cron .'],
  ])('with %s loads only what it needs', async (_, options, flags, loaded) => {
    const child = await serve({ 'workers.js': workersFile('Report', options) + SHOW_LOADED }, ...flags).ready();
    await child.stop();
    expect(child.output).toContain(loaded);
    expect(await jobsIn(redis)).toEqual([]);
  });

  it("fires by Redis's clock when its host's is 10 minutes off", async () => {
    const now = await redisNow(redis);
    const schedule = JSON.stringify({
      soon: { class: 'Clock', cron: dailyAt(now + 5 * MINUTE), queue: 'wrong' },
      past: { class: 'Clock', cron: dailyAt(now - 5 * MINUTE), queue: 'wrong' },
    });
    const startOffBy = (minutes) => {
      const skew = `const RealDate = Date;
        const now = () => RealDate.now() + ${minutes * MINUTE};
        globalThis.Date = class extends RealDate {
          constructor(...args) { super(...(args.length > 0 ? args : [now()])); }
          static now = now;
        };\n`;
      const files = {
        'workers.js': skew + workersFile('Clock', { cron: EVERY_SECOND }),
        'config/schedule.yml': schedule,
      };
      return serve(files, '-v');
    };

    const fired = [];
    for (const minutes of [10, -10]) {
      const host = startOffBy(minutes);
      const ticks = () => host.logs.flatMap(({ tick }) => (tick ? Date.parse(tick) : []));
      await eventually(() => ticks().length >= 2);
      await host.stop();
      fired.push(...ticks());
    }
    expect(Math.min(...fired)).toBeGreaterThanOrEqual(now);
    expect(Math.max(...fired)).toBeLessThanOrEqual(await redisNow(redis));
    expect(await jobsIn(redis)).toHaveLength(new Set(fired).size);
    expect(await jobsIn(redis, 'wrong')).toEqual([]);
  });
});
