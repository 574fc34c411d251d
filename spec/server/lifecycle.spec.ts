import { once } from 'node:events';
import { createGate, createInstance, defineWorker, eventually, startProxy, startRedis, useRedis } from '../support';

const redis = useRedis();
const turn = () => new Promise((resolve) => setImmediate(resolve));

let gate;
beforeEach(() => {
  gate = createGate();
});

async function startWithJob(perform, options = {}) {
  const Worker = defineWorker(perform);
  const pillion = createInstance({ redis: redis.url, workers: [Worker], timeout: 0, ...options });
  const jid = await Worker.via(pillion).performAsync();
  const server = await pillion.start();
  await eventually(() => server.runningJobs.length === 1);
  return { pillion, server, jid, Worker };
}

it('awaits hooks before the first fetch and before it has stopped', async () => {
  const events = [];
  const Worker = defineWorker(() => events.push('job'));
  const pillion = createInstance({ redis: redis.url, workers: [Worker] });
  for (const event of ['startup', 'quiet', 'shutdown']) {
    for (const n of [1, 2])
      pillion.on(event, () =>
        redis.client
          .ping()
          .then(turn)
          .then(() => events.push(`${event} ${n}`)),
      );
  }
  await Worker.via(pillion).performAsync();
  const server = await pillion.start();
  await eventually(() => events.includes('job'));
  await server.stop();
  expect(events).toEqual(['startup 1', 'startup 2', 'job', 'quiet 2', 'quiet 1', 'shutdown 2', 'shutdown 1']);
});

it('does not start when a startup hook fails', async () => {
  const pillion = createInstance({ redis: redis.url, workers: [defineWorker(() => {})] });
  pillion.on('startup', () => Promise.reject(new Error('no database')));
  await expect(pillion.start()).rejects.toThrow('no database');
  expect(await redis.client.dbsize()).toBe(0);
});

it('lets a running job finish, and takes no other', async () => {
  const { server, Worker, pillion } = await startWithJob(() => gate.opened, { timeout: 30 });
  const stopped = server.stop();
  await Worker.via(pillion).performAsync('next');
  gate.open();
  await stopped;
  expect([await redis.client.get('stat:processed'), await redis.client.llen('queue:pillion')]).toEqual(['1', 1]);
});

it.each([
  ['throws', (signal) => signal.throwIfAborted()],
  ['returns early', () => {}],
])('hands back, unchanged, a job that %s when its signal is aborted', async (_name, react) => {
  const { server, jid } = await startWithJob(async function () {
    await once(this.signal, 'abort');
    react(this.signal);
  });
  await server.stop();
  const payload = JSON.parse(await redis.client.lindex('queue:pillion', 0));
  expect(payload.jid).toBe(jid);
  expect(Object.keys(payload).filter((field) => /retry_count|error|crashes/.test(field))).toEqual([]);
});

it('never hands back a job that is still running in the application', async () => {
  const { server } = await startWithJob(() => gate.opened);
  await server.stop();
  expect([await redis.client.llen('queue:pillion'), await redis.client.zcard('pillion:leases')]).toEqual([0, 1]);
  gate.open();
  await eventually(async () => expect(await redis.client.zcard('pillion:leases')).toBe(0));
  expect([await redis.client.llen('queue:pillion'), await redis.client.get('stat:processed')]).toEqual([0, '1']);
});

it('says loudly that Redis evicts keys', async () => {
  const cache = await startRedis({ args: ['--maxmemory-policy', 'allkeys-lru'] });
  const pillion = createInstance({ redis: cache.url, workers: [defineWorker(() => {})] });
  await pillion.start();
  expect(pillion.logs[0]).toMatchObject({
    severity: 'ERROR',
    message: expect.stringContaining('maxmemory-policy is allkeys-lru'),
  });
});

it('is stopped by a close() that comes while it starts', async () => {
  const pillion = createInstance({ redis: redis.url, workers: [defineWorker(() => {})] });
  pillion.on('startup', () => gate.opened);
  const starting = pillion.start();
  const closing = pillion.close();
  gate.open();
  await closing;
  expect((await starting).isQuiet).toBe(true);
  expect(await redis.client.exists('processes', 'pillion:leases')).toBe(0);
});

it('leaves no lease behind when its own lapses during the last commits', async () => {
  const proxy = await startProxy(redis.port);
  const { pillion, server } = await startWithJob(() => gate.opened, { redis: proxy.url });
  await server.stop();

  await redis.client.flushall();
  // So that the next lease is still being opened when the process signs off.
  proxy.delay(100);
  gate.open();
  await eventually(() => pillion.logs.some(({ message }) => message === 'Pillion stopped'));
  expect(await redis.client.keys('pillion:lease*')).toEqual([]);
});
