import fs from 'node:fs';
import path from 'node:path';
import { eventually, startPillion, tempProject, useRedis } from '../../support';
import { limitHelpers, range } from '../limits/support';

const redis = useRedis();
const { push, expectNoKeys } = limitHelpers(redis);

// Appends to one file are ordered, so the ledger tells what overlapped without any clock.
const WORKERS = `
const { appendFileSync, existsSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { ApplicationWorker, configure, worker } = require('pillion');
const realNow = Date.now;
Date.now = () => realNow() + Number(process.env.SKEW_MS);
configure({ livenessTimeout: 3, timeout: 0, logJobs: false });
process.on('exit', () => {
  // A slow exit, in which a peer has time to take a slot that was given up too soon.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
  note('killed', 'all');
});
const note = (event, id) => appendFileSync('ledger', event + ' ' + process.pid + ' ' + id + '\\n');
worker({ name: 'SpecWorker', featureCategory: 'specs', urgency: 'low', idempotent: true, ...JSON.parse(process.env.LIMITS) })(
  class extends ApplicationWorker {
    async perform(id) {
      note('start', id);
      do await sleep(1);
      while (String(id).startsWith('long') && !existsSync('finish'));
      note('end', id);
    }
  },
);`;

/** Three processes, with clocks ten minutes apart. */
async function startFleet(limits) {
  const cwd = tempProject({ 'workers.js': WORKERS, ledger: '' });
  const ledger = path.join(cwd, 'ledger');
  const processes = await Promise.all(
    [-600_000, 0, 600_000].map((skew) => {
      const env = { REDIS_URL: redis.url, LIMITS: JSON.stringify(limits), SKEW_MS: String(skew) };
      return startPillion({ cwd, args: ['-r', './workers.js'], env }).ready();
    }),
  );
  const events = (kind?) =>
    fs
      .readFileSync(ledger, 'utf8')
      .split('\n')
      .map((line) => line.split(' '))
      .filter(([event, , id]) => id && (!kind || event === kind));
  return {
    events,
    waitFor: (kind, count) =>
      eventually(() => new Set(events(kind).map(([, , id]) => id)).size >= count, { timeout: 150_000, interval: 100 }),
    finishLongJobs: () => fs.writeFileSync(path.join(cwd, 'finish'), ''),
    async kill(pid) {
      await processes.find((each) => each.pid === Number(pid)).stop('SIGKILL');
      fs.appendFileSync(ledger, `killed ${pid} all\n`);
    },
    stop: (pid) => processes.find((each) => each.pid === Number(pid)).stop(),
    mostAtOnce() {
      const running = new Map();
      let most = 0;
      for (const [event, pid] of events()) {
        running.set(pid, event === 'killed' ? 0 : (running.get(pid) ?? 0) + (event === 'start' ? 1 : -1));
        most = Math.max(
          most,
          [...running.values()].reduce((sum, count) => sum + count),
        );
      }
      return most;
    },
  };
}

it('reaches a cap of 3 over 5,000 jobs and never passes it, also across a kill -9', async () => {
  const fleet = await startFleet({ concurrencyLimit: 3 });
  await push([...range(1000), 'long', ...range(3999, 1000)]);
  const [, victim] = await eventually(() => fleet.events('start').find(([, , id]) => id === 'long') ?? false);
  await fleet.kill(victim);
  await eventually(() => fleet.events('start').filter(([, , id]) => id === 'long').length === 2, { timeout: 60_000 });
  fleet.finishLongJobs();
  await fleet.waitFor('end', 5000);
  await expectNoKeys();

  expect(fleet.mostAtOnce()).toBe(3);
  expect(new Set(fleet.events('start').map(([, pid]) => pid)).size).toBe(3);
  const bySurvivors = fleet
    .events('start')
    .filter(([, pid]) => pid !== victim)
    .map(([, , id]) => id);
  expect(new Set(bySurvivors).size).toBe(bySurvivors.length);
}, 180_000);

it('holds the limit for a job that outlasts the liveness timeout twice over', async () => {
  const fleet = await startFleet({ concurrencyLimit: 1 });
  await push(['long']);
  await fleet.waitFor('start', 1);
  await push(range(20));
  const latestLease = async () => Number((await redis.client.zrange('pillion:leases', '0', '0', 'WITHSCORES'))[1]);
  const first = await latestLease();
  await eventually(async () => (await latestLease()) > first + 6000);
  expect(fleet.events()).toHaveLength(1);
  fleet.finishLongJobs();
  await fleet.waitFor('end', 21);
  expect(fleet.mostAtOnce()).toBe(1);
});

it('keeps the slot of a job that outlasts the shutdown timeout until its process has exited', async () => {
  const fleet = await startFleet({ concurrencyLimit: 1 });
  await push(['long']);
  await fleet.waitFor('start', 1);
  await push(range(20));
  const [[, pid]] = fleet.events('start');
  await fleet.stop(pid);
  fleet.finishLongJobs();
  await fleet.waitFor('end', 21);
  await expectNoKeys();
  expect(fleet.mostAtOnce()).toBe(1);
});

it('shares one rate limit, whatever the clocks say', async () => {
  const fleet = await startFleet({ rateLimit: { limit: 25, interval: 300 } });
  await push(range(200));
  await eventually(async () => expect(await redis.client.zcard('pillion:held:rate_limit:SpecWorker')).toBe(175));
  await fleet.waitFor('end', 25);
  expect(fleet.events('start')).toHaveLength(25);
});
