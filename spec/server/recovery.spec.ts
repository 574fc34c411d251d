import { eventually, startPillion, startProxy, tempProject, useRedis } from '../support';

const redis = useRedis();

const WORKERS = `
const { once } = require('node:events');
const { ApplicationWorker, configure, worker } = require('pillion');
if (process.env.LIVENESS) configure({ livenessTimeout: Number(process.env.LIVENESS) });
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
worker({ name: 'Act', featureCategory: 'specs', urgency: 'low', idempotent: true })(
  class extends ApplicationWorker {
    async perform(act, ms) {
      if (act === 'quick') return;
      this.logger.info('began ' + act);
      if (act === 'crash') await new Promise((resolve) => setTimeout(resolve, 50)).then(() => process.kill(process.pid, 'SIGKILL'));
      if (act === 'block') block(ms);
      if (act === 'wait') await new Promise((resolve) => setTimeout(resolve, ms));
      if (act === 'hang' && process.env.HANG) await once(this.signal, 'abort').then(() => this.logger.info('aborted'));
    }
  },
);`;

function start(env = {}, args = []) {
  const cwd = tempProject({ 'workers.js': WORKERS });
  return startPillion({
    cwd,
    args: ['-r', './workers.js', ...args],
    env: { REDIS_URL: redis.url, LIVENESS: '3', ...env },
  });
}

const push = (...jobs) =>
  redis.client.lpush(
    'queue:pillion',
    jobs.map((args, n) => JSON.stringify({ class: 'Act', args, jid: `${args[0]}-${n}` })),
  );
const done = (...processes) =>
  processes.flatMap(({ logs }) => logs.filter((line) => line.job_status === 'done').map(({ jid }) => jid));

it('runs the jobs of a killed process within 30 s, with default settings', async () => {
  await push(['hang'], ['hang']);
  const victim = start({ HANG: '1', LIVENESS: '' });
  await victim.waitForLog({ jid: 'hang-1', message: 'began hang' });
  const peer = await start({ LIVENESS: '' }).ready();
  await victim.stop('SIGKILL');
  await eventually(() => expect(done(peer)).toEqual(['hang-0', 'hang-1']), { timeout: 30_000 });
  await eventually(async () =>
    expect([await redis.client.zcard('pillion:leases'), await redis.client.scard('processes')]).toEqual([1, 1]),
  );
});

it('sends a job that keeps killing its process to dead, and not the jobs beside it', async () => {
  await push(['wait', 500], ['crash'], ['wait', 500]);
  const processes = [];
  await eventually(
    async () => {
      if (!processes.at(-1)?.running) processes.push(start({ LIVENESS: '2' }));
      return (await redis.client.zcard('dead')) > 0 && done(...processes).includes('wait-2');
    },
    { timeout: 55_000 },
  );
  const dead = (await redis.client.zrange('dead', 0, -1)).map((json) => JSON.parse(json));
  expect(dead).toMatchObject([{ jid: 'crash-1', error_class: 'ProcessCrashedError' }]);
  expect(dead[0]).not.toHaveProperty('pillion_crashes');
  expect(processes).toHaveLength(4);
  expect(done(...processes)).toContain('wait-0');
});

it('counts a death after TERM against no job', async () => {
  await push(['hang']);
  const victim = start({ HANG: '1' });
  await victim.waitForLog('began hang');
  victim.signal('SIGTERM');
  await eventually(
    async () => (await redis.client.hexists((await redis.client.keys('pillion:lease:*'))[0], 'stopping')) === 1,
  );
  await victim.stop('SIGKILL');
  await start({}, ['-q', 'other']).waitForLog('Recovered 1 jobs');
  expect(await redis.client.lrange('queue:pillion', 0, -1)).toEqual(['{"class":"Act","args":["hang"],"jid":"hang-0"}']);
});

it('runs a job that blocks the event loop once, and gives peers what was claimed behind it', async () => {
  await push(...Array(3000).fill(['quick']), ['block', 8000], ...Array(20).fill(['quick']));
  const blocked = start({}, ['-c', '30']);
  await eventually(async () => {
    const claimed = await redis.client.hvals((await redis.client.keys('pillion:inflight:*'))[0] ?? 'none');
    const isBlocked = claimed.some((json) => json.includes('block-3000'));
    return (
      isBlocked &&
      (await redis.client.llen('queue:pillion')) === 20 &&
      !claimed.some((json) => json.includes('quick-3001'))
    );
  });
  const peer = start();
  await eventually(() => done(blocked, peer).length >= 3021 && done(blocked).includes('block-3000'));
  expect(new Set(done(blocked, peer)).size).toBe(done(blocked, peer).length);
  expect(peer.output).not.toMatch(/Recovered|block-3000/);
});

it('aborts the jobs of a process that was presumed dead, which then works on', async () => {
  await push(['hang']);
  const frozen = start({ HANG: '1' });
  await frozen.waitForLog('began hang');
  frozen.signal('SIGSTOP');
  const peer = start();
  await eventually(() => expect(done(peer)).toEqual(['hang-0']));
  await peer.stop();
  frozen.signal('SIGCONT');
  await frozen.waitForLog('aborted');
  await push(['quick']);
  await eventually(() => expect(done(frozen)).toEqual(['quick-0']));
  expect(await redis.client.llen('queue:pillion')).toBe(0);
});

it('reclaims nothing after an outage that cut everyone off', async () => {
  const proxy = await startProxy(redis.port);
  await push(['hang']);
  const env = { REDIS_URL: proxy.url, HANG: '1', LIVENESS: '4' };
  const holder = start(env);
  await holder.waitForLog('began hang');
  const peer = await start(env).ready();
  proxy.refuse();
  const [, deadline] = await redis.client.zrange('pillion:leases', -1, -1, 'WITHSCORES');
  await eventually(() => Date.now() > Number(deadline) + 4000);
  await proxy.restore();
  await Promise.all([holder, peer].map((each) => each.waitForLog('Redis is reachable again')));
  expect(holder.output + peer.output).not.toMatch(/Recovered|presumed dead/);
  expect(await redis.client.zcard('pillion:leases')).toBe(2);
});
