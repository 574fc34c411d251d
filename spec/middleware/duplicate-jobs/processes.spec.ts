import { eventually, run, startPillion, tempProject, useRedis } from '../../support';
import { duplicateJobs } from './support';

const redis = useRedis();
const { setUp, noCookies, queued } = duplicateJobs(redis);

const FILES = {
  'workers.js': `
    const { ApplicationWorker, configure, worker } = require('pillion');
    configure({ livenessTimeout: 3 });
    const deduplicate = { strategy: 'until_executed', ttl: Number(process.env.TTL) };
    module.exports = worker({ name: 'SpecWorker', featureCategory: 'specs', urgency: 'low', idempotent: true, deduplicate })(
      class extends ApplicationWorker {
        perform(act) {
          if (act === 'block' && process.env.BLOCK) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
        }
      },
    );`,
  'race.js': `
    const Worker = require('./workers.js');
    const redis = require('pillion').defaultInstance().redis;
    (async () => {
      await redis.run((client) => client.incr('ready'));
      while ((await redis.run((client) => client.get('ready'))) < 3);
      const enqueue = (_, n) => new Promise((resolve) => setTimeout(resolve, n % 20)).then(() => Worker.performAsync({ id: 1 }));
      const jids = await Promise.all(Array.from({ length: Number(process.argv[2]) }, enqueue));
      console.log(JSON.stringify(jids.filter(Boolean)));
    })();`,
};

const options = (args, env = {}) => ({
  cwd: tempProject(FILES),
  args,
  env: { REDIS_URL: redis.url, TTL: '600', ...env },
});
const start = (env?) => startPillion(options(['-r', './workers.js'], env));
const done = (processes) => processes.flatMap(({ logs }) => logs.filter((line) => line.job_status === 'done'));

it('makes one job of 1,000 enqueues that race in three processes', async () => {
  const race = (count) => run(process.execPath, options(['race.js', count], { PILLION_LOG_LEVEL: 'silent' }));
  const accepted = (await Promise.all(['334', '333', '333'].map(race))).flatMap((output) => JSON.parse(output));
  expect(accepted).toHaveLength(1);
  expect(await queued()).toMatchObject([{ jid: accepted[0] }]);
});

it('runs each accepted job once in three processes, and leaves no key behind', async () => {
  const processes = await Promise.all([start(), start(), start()].map((each) => each.ready()));
  const { jobs } = setUp('until_executed');
  const accepted: string[] = [];
  for (let round = 0; round < 10; round++) {
    const jids = await jobs.performBulk(Array.from({ length: 400 }, (_, n) => [n % 200]));
    accepted.push(...jids.filter(Boolean));
  }
  await noCookies();
  await Promise.all(processes.map((each) => each.stop()));
  expect(
    done(processes)
      .map(({ jid }) => jid)
      .sort(),
  ).toEqual(accepted.sort());
  expect((await redis.client.keys('pillion:*')).filter((key) => !/receipt|waits/.test(key))).toEqual([]);
});

it('holds the cookie past its TTL through a blocked event loop and kill -9, reruns the job, and then frees it', async () => {
  const { jobs } = setUp({ strategy: 'until_executed', ttl: 0.2 });
  const victim = await start({ BLOCK: '1', TTL: '0.2' }).ready();
  const jid = await jobs.performAsync('block');
  const isPinned = async () => (await redis.client.ttl((await redis.client.keys('pillion:duplicate:*'))[0])) > 3600;
  await eventually(isPinned);
  await redis.client.set('ttl-has-passed', 1, 'PX', 400);
  await eventually(async () => !(await redis.client.exists('ttl-has-passed')));
  expect(await jobs.performAsync('block')).toBeNull();

  await victim.stop('SIGKILL');
  expect(await jobs.performAsync('block')).toBeNull();
  const peers = [start(), start()];
  await eventually(() => expect(done(peers)).toMatchObject([{ jid }]), { timeout: 30_000 });
  await noCookies();
  expect(await jobs.performAsync('block')).not.toBeNull();
});
