import {
  createInstance,
  defineWorker,
  eventually,
  run,
  startPillion,
  startProxy,
  tempProject,
  useRedis,
} from '../support';

const redis = useRedis();
const range = (length, from = 0) => Array.from({ length }, (_, n) => from + n);
const job = (n) => `{"class":"Nap","args":[${n}],"jid":"${n}"}`;
const numbersIn = async (queue) =>
  (await redis.client.lrange(`queue:${queue}`, 0, -1)).reverse().map((json) => JSON.parse(json).args[0]);

const WORKERS = `
const { setTimeout: sleep } = require('node:timers/promises');
const { ApplicationWorker, configure, worker } = require('pillion');
const realNow = Date.now;
Date.now = () => realNow() + Number(process.env.SKEW_MS ?? 0);
configure({ livenessTimeout: Number(process.env.LIVENESS ?? 20) });
worker({ name: 'Nap', featureCategory: 'specs', urgency: 'low', idempotent: false })(
  class extends ApplicationWorker {
    perform(n) { this.logger.info('began'); return sleep(n < 0 ? 1e6 : 20); }
  },
);`;

function start(env = {}) {
  const cwd = tempProject({ 'workers.js': WORKERS });
  return startPillion({ cwd, args: ['-r', './workers.js'], env: { REDIS_URL: redis.url, ...env } });
}
const started = (...processes) =>
  processes.flatMap(({ logs }) => logs.filter((line) => line.message === 'began').map(({ jid }) => Number(jid)));

it('recovers no live job and repeats none while processes start and stop under load', async () => {
  let pushed = 0;
  const keepBusy = async () => {
    if ((await redis.client.llen('queue:pillion')) > 200) return;
    await redis.client.lpush('queue:pillion', range(200, pushed).map(job));
    pushed += 200;
  };
  const processes = [];
  for (let generation = 0; generation < 5; generation++) {
    const newest = start();
    await eventually(async () => (await keepBusy(), started(newest).length > 0));
    processes.at(-2)?.signal('SIGTERM');
    processes.push(newest);
  }
  await eventually(() => started(...processes).length >= pushed);
  await Promise.all(processes.map((each, n) => (n < 3 ? each.exited : each.stop())));
  expect(started(...processes).sort((a, b) => a - b)).toEqual(range(pushed));
  expect(processes.map(({ output }) => output).join()).not.toMatch(/Recovered|Handed back|presumed dead/);
  expect(await redis.client.exists('queue:pillion', 'pillion:leases')).toBe(0);
}, 120_000);

it("judges liveness by Redis's clock, when one host is 10 minutes behind and one 10 ahead", async () => {
  await redis.client.lpush('queue:pillion', job(-1));
  const behind = start({ SKEW_MS: '-600000', LIVENESS: '4' });
  await eventually(() => started(behind).length === 1);
  const [lease] = await redis.client.zrange('pillion:leases', 0, 0);
  const ahead = await start({ SKEW_MS: '600000', LIVENESS: '4' }).ready();
  const deadline = async () => Number(await redis.client.zscore('pillion:leases', lease));
  const first = await deadline();
  expect(Math.abs(first - Date.now())).toBeLessThan(60_000);
  await eventually(async () => (await deadline()) > first + 5000);
  expect(started(ahead)).toEqual([]);
  await behind.stop('SIGKILL');
  await eventually(() => expect(started(ahead)).toEqual([-1]));
});

it('loses and doubles nothing when the scheduler is killed amid a backlog', async () => {
  await redis.client.zadd(
    'schedule',
    range(20_000).flatMap((n) => [n, job(n)]),
  );
  // The script's text is then sent, by which the proxy knows it.
  await redis.client.script('FLUSH');
  const proxy = await startProxy(redis.port);
  const promoted = proxy.swallowReply((request) => request.includes('BLOCKED_DELAY_SECONDS'), { keepOpen: true });
  const victim = start({ REDIS_URL: proxy.url });
  await promoted;
  await victim.stop('SIGKILL');
  const moved = await redis.client.llen('queue:default');
  expect([moved > 0, moved < 20_000]).toEqual([true, true]);
  expect(await redis.client.zcard('schedule')).toBe(20_000 - moved);
  start();
  await eventually(async () => (await redis.client.exists('schedule')) === 0);
  expect(await numbersIn('default')).toEqual(range(20_000));
});

it('recovers 20,000 claims in order, in small scripts', async () => {
  await redis.client.hset(
    'pillion:inflight:gone:1',
    range(20_000).flatMap((n) => [`0:${n}:other`, job(n)]),
  );
  await redis.client.zadd('pillion:leases', 0, 'gone:1');
  await redis.client.config('RESETSTAT');
  await createInstance({ redis: redis.url, workers: [defineWorker(() => {})] }).start();
  await eventually(async () => (await redis.client.exists('pillion:inflight:gone:1')) === 0);
  expect(await numbersIn('other')).toEqual(range(20_000));
  const [, scripts] = /cmdstat_evalsha:calls=(\d+)/.exec(await redis.client.info('commandstats'));
  expect(Number(scripts)).toBeGreaterThanOrEqual(200);
});

it('keeps its heap flat while a million quick jobs pass a slow one', async () => {
  const cwd = tempProject({
    'measure.js': `
      const { ApplicationWorker, Pillion, worker } = require('pillion');
      let left, drained;
      const Job = worker({ name: 'Job', featureCategory: 'specs', urgency: 'low', idempotent: true })(
        class extends ApplicationWorker {
          perform(isSlow) { return isSlow ? new Promise(() => {}) : --left === 0 && drained(); }
        },
      );
      const pillion = new Pillion({ logLevel: 'silent' });
      async function heapAfter(rounds) {
        while (rounds-- > 0) {
          const done = new Promise((resolve) => (drained = resolve));
          await Job.via(pillion).performBulk(Array((left = 20_000)).fill([false]));
          await done;
        }
        gc();
        return process.memoryUsage().heapUsed;
      }
      pillion.start().then(async (server) => {
        await Job.via(pillion).performAsync(true);
        const before = await heapAfter(2);
        const growth = (await heapAfter(48)) - before;
        console.log(JSON.stringify({ growth, slow: server.runningJobs.filter((job) => job.payload.args[0]).length }));
        process.exit();
      });`,
  });
  const args = ['--expose-gc', 'measure.js'];
  const { growth, slow } = JSON.parse(await run(process.execPath, { cwd, args, env: { REDIS_URL: redis.url } }));
  expect(slow).toBe(1);
  // Less than one pointer for each job.
  expect(growth).toBeLessThan(4_000_000);
}, 240_000);
