import { Redis } from 'ioredis';
import { eventually, onCleanup, startNode, startPostgres, startProxy, startRedis, tempProject } from '../support';
import { usePostgres, useRedis } from '../support';

describe('useRedis', () => {
  const redis = useRedis();

  test.each([1, 2])('is empty in test %i', async () => {
    expect(await redis.client.incr('count')).toBe(1);
  });
});

describe('usePostgres', () => {
  const postgres = usePostgres();

  test.each([1, 2])('is empty in test %i', async () => {
    await expect(postgres.client.query('CREATE TABLE things (id int)')).resolves.toMatchObject({ command: 'CREATE' });
  });
});

test('a Redis keeps its port and its files across a crash', async () => {
  const redis = await startRedis({ args: ['--appendonly', 'yes', '--appendfsync', 'always'] });
  await redis.client.set('kept', 'yes');
  await redis.kill();
  await redis.start();
  expect(await redis.client.get('kept')).toBe('yes');
});

test('a Redis can be a Sentinel', async () => {
  const { port } = await startRedis();
  const sentinel = await startRedis({ args: ['--sentinel'], config: `sentinel monitor main 127.0.0.1 ${port} 1` });
  expect(await sentinel.client.call('SENTINEL', 'get-master-addr-by-name', 'main')).toEqual(['127.0.0.1', `${port}`]);
});

test('a Redis that cannot start says why', async () => {
  await expect(startRedis({ args: ['--no-such-setting', '1'] })).rejects.toThrow(/no-such-setting/);
});

test('a replica follows its primary across a restart', async () => {
  const primary = await startPostgres();
  const replica = await startPostgres({ replicaOf: primary });
  await primary.restart();
  await primary.client.query('CREATE TABLE things AS SELECT 1 AS id');
  const { rows } = await eventually(() =>
    replica.client.query('SELECT id, pg_is_in_recovery() AS replica FROM things'),
  );
  expect(rows).toEqual([{ id: 1, replica: true }]);
});

test('a process in a project finds the package, and its log is gathered', async () => {
  const cwd = tempProject({
    'main.js': `console.log(JSON.stringify({ message: require('pillion/package.json').name }))`,
  });
  const child = startNode({ args: ['main.js'], cwd });
  expect(await child.waitForLog(/^pill/)).toEqual({ message: 'pillion' });
  await expect(child.waitForLog('never')).rejects.toThrow(/No log line matches 'never'/);
});

describe('startProxy', () => {
  const redis = useRedis();

  function connect(proxy, options = {}) {
    const client = new Redis(proxy.url, { retryStrategy: () => null, disconnectTimeout: 0, ...options }).on(
      'error',
      () => {},
    );
    onCleanup(() => client.disconnect());
    return client;
  }

  test('loses the reply to a request that the server ran', async () => {
    const proxy = await startProxy(redis.port);
    const swallowed = proxy.swallowReply((request) => request.includes('incr'));
    await expect(connect(proxy).incr('count')).rejects.toThrow(/closed/);
    await swallowed;
    expect(await redis.client.get('count')).toBe('1');
  });

  test('refuses connections until restored', async () => {
    const proxy = await startProxy(redis.port);
    proxy.refuse();
    await expect(connect(proxy).ping()).rejects.toThrow(/closed/);
    await proxy.restore();
    expect(await connect(proxy).ping()).toBe('PONG');
  });

  test('delays each direction', async () => {
    const proxy = await startProxy(redis.port);
    const client = connect(proxy);
    await client.ping();
    proxy.delay(50);
    const start = performance.now();
    await client.ping();
    expect(performance.now() - start).toBeGreaterThan(90);
  });

  test('carries nothing while half-open', async () => {
    const proxy = await startProxy(redis.port);
    const client = connect(proxy);
    await client.ping();
    proxy.halfOpen();
    client.options.commandTimeout = 100;
    await expect(client.incr('count')).rejects.toThrow(/timed out/);
    expect([client.status, await redis.client.get('count')]).toEqual(['ready', null]);
  });
});
