import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { replies } from '../../src/redis/connection';
import { createInstance, defineWorker, eventually, startProxy, startRedis } from '../support';

/** A master behind one address, as hosted Redis has it. A failover demotes it, and leaves its connections open. */
async function startPair() {
  const old = await startRedis({ args: ['--repl-diskless-sync-delay', '0'] });
  const next = await startRedis({ args: ['--replicaof', '127.0.0.1', `${old.port}`] });
  await eventually(async () => (await next.client.info('replication')).includes('master_link_status:up'));
  const proxy = await startProxy(old.port);
  async function failOver() {
    await old.client.set('replicated', 1);
    await eventually(async () => (await next.client.exists('replicated')) === 1);
    await next.client.replicaof('NO', 'ONE');
    await old.client.replicaof('127.0.0.1', next.port);
    Object.assign(proxy, { targetPort: next.port });
  }
  return { old, next, url: proxy.url, failOver };
}

it('moves enqueueing, scheduling, fetching and wake-ups to the new master after READONLY', async () => {
  const { old, next, url, failOver } = await startPair();
  const ran = [];
  const Worker = defineWorker((n) => ran.push(n));
  const pillion = createInstance({ redis: url, workers: [Worker] });
  await pillion.start();
  await Worker.via(pillion).performAsync(1);
  await eventually(async () => ran.length === 1 && (await old.client.keys('pillion:inflight:*')).length === 0);
  // Only a blocked client can be answered UNBLOCKED.
  expect(await old.client.info('clients')).toMatch(/^blocked_clients:0/m);
  await failOver();
  await Worker.via(pillion).performIn(0.1, 2);
  await eventually(() => expect(ran).toEqual([1, 2]));
  await eventually(async () => expect(await next.client.client('LIST', 'TYPE', 'PUBSUB')).not.toBe(''));
});

describe('under Sentinel', () => {
  async function startSentinel() {
    const master = await startRedis();
    const config = `sentinel monitor jobs 127.0.0.1 ${master.port} 1`;
    return { master, sentinel: await startRedis({ args: ['--sentinel'], config }) };
  }

  it('does not write to a former master that an outdated answer names', async () => {
    const [{ master, sentinel }, former] = await Promise.all([startSentinel(), startRedis()]);
    const proxy = await startProxy(sentinel.port);
    let outdated = 1;
    proxy.rewriteReplies((reply) =>
      reply.replace(`${master.port}`, (port) => (outdated-- > 0 ? `${former.port}` : port)),
    );
    await createInstance({ redis: `redis+sentinel://127.0.0.1:${proxy.port}/jobs` }).push({ class: 'A', args: [] });
    expect(outdated).toBeLessThan(1);
    expect([await master.client.llen('queue:default'), await former.client.dbsize()]).toEqual([1, 0]);
  });

  it('enqueues in time although two of three sentinels are silent', async () => {
    const { master, sentinel } = await startSentinel();
    const silent = [await startProxy(sentinel.port), await startProxy(sentinel.port)];
    for (const proxy of silent) proxy.halfOpen();
    const hosts = [...silent, sentinel].map(({ port }) => `127.0.0.1:${port}`).join();
    await createInstance({ redis: `redis+sentinel://${hosts}/jobs` }).push({ class: 'A', args: [] });
    expect(await master.client.llen('queue:default')).toBe(1);
  });
});

it('warns of nothing when the connection is lost under many batches', async () => {
  const proxy = await startProxy((await startRedis()).port);
  const script = `const { remoteWorker } = require(${JSON.stringify(require.resolve('../../dist'))});
    remoteWorker('A').performBulk(Array.from({ length: 2000 }, (_, n) => [n])).then(({ length }) => console.log(length));`;
  const lost = proxy.swallowReply((request) => request.includes('pillion:receipt:'));
  const env = { ...process.env, REDIS_URL: proxy.url };
  expect(await promisify(execFile)(process.execPath, ['-e', script], { env })).toEqual({
    stdout: '2000\n',
    stderr: '',
  });
  await lost;
});

it('sees the READONLY behind a transaction that was discarded', async () => {
  const { url, failOver } = await startPair();
  const { redis } = createInstance({ redis: url });
  const write = () => redis.run((client) => replies(client.multi().set('key', 1)));
  await write();
  await failOver();
  await expect(write()).rejects.toThrow('is not taking writes: READONLY');
  expect(await write()).toEqual(['OK']);
});

it('loads its scripts again when they are flushed under load', async () => {
  const redis = await startRedis();
  const ran = [];
  const Worker = defineWorker((n) => ran.push(n));
  const pillion = createInstance({ redis: redis.url, workers: [Worker] });
  await pillion.start();
  const numbers = Array.from({ length: 3000 }, (_, n) => n);
  for (let at = 0; at < numbers.length; at += 1000) {
    await redis.client.script('FLUSH');
    // Several batches, which are in flight together.
    await Worker.via(pillion).performBulk(numbers.slice(at, at + 1000).map((n) => [n]));
  }
  await eventually(() => ran.length >= numbers.length);
  expect(ran.toSorted((a, b) => a - b)).toEqual(numbers);
  expect(pillion.logs.filter(({ severity }) => severity === 'ERROR')).toEqual([]);
});
