import { readFileSync } from 'node:fs';
import path from 'node:path';
import { createSecureContext } from 'node:tls';
import { resolveAddress } from '../../src/redis/address';
import {
  createInstance,
  defineWorker,
  eventually,
  freePort,
  run,
  startRedis,
  tempFolder,
  tempProject,
} from '../support';

async function roundTrip(redis) {
  const ran = [];
  const Worker = defineWorker((n) => ran.push(n));
  const pillion = createInstance({ redis, workers: [Worker], livenessTimeout: 5 });
  await pillion.start();
  const lease = () => pillion.redis.run((client) => client.zrange('pillion:leases', 0, 0, 'WITHSCORES'));
  const before = await lease();
  await Worker.via(pillion).performAsync(1);
  await eventually(() => expect(ran).toEqual([1]));
  // The beat thread has a connection of its own.
  await eventually(async () => expect(await lease()).not.toEqual(before));
  return { pillion, ran, Worker };
}

const push = (redis) => createInstance({ redis }).push({ class: 'A', args: [] });

it('reads URLs', () => {
  expect(resolveAddress({ url: 'rediss://a%40b:p%2Fw@[::1]:7000/3\n' })).toMatchObject({
    host: '::1',
    port: 7000,
    username: 'a@b',
    password: 'p/w',
    db: 3,
    tls: {},
  });
  expect(resolveAddress({ url: 'redis+sentinel://:pw@a,b:5/main/2' })).toMatchObject({
    sentinels: [
      { host: 'a', port: 26379 },
      { host: 'b', port: 5 },
    ],
    name: 'main',
    password: 'pw',
    db: 2,
  });
});

it.each(['localhost:6379', 'http://:hunter2@host', 'redis://:hunter2@host/0/namespace', 'redis://:hunter2#x@host'])(
  'refuses the URL %s without repeating it',
  (url) => {
    expect(() => resolveAddress({ url })).toThrow(/^The Redis URL cannot be read(?!.*hunter2)/);
  },
);

it('works as an ACL user in another database', async () => {
  const server = await startRedis();
  await server.client.acl('SETUSER', 'app', 'on', '>p@ss', '~*', '&*', '+@all');
  const { pillion } = await roundTrip(`redis://app:p%40ss@127.0.0.1:${server.port}/3`);
  expect(await server.client.info('keyspace')).toMatch(/^# Keyspace\s+db3:[^\n]*\s*$/);
  expect(JSON.stringify(pillion.logs)).not.toMatch(/p(@|%40)ss/);
  await expect(push(`redis://app:hunter2@127.0.0.1:${server.port}`)).rejects.toThrow(
    /refused the connection: WRONGPASS(?!.*hunter2)/,
  );
  await expect(push(`${server.url}/99`)).rejects.toThrow('DB index is out of range');
  await server.client.config('SET', 'requirepass', 'x');
  await expect(push(server.url)).rejects.toThrow('it needs a password');
});

it('works over a unix socket', async () => {
  const server = await startRedis({ args: ({ folder }) => ['--unixsocket', path.join(folder, 'redis.sock')] });
  await roundTrip(`unix://${path.join(server.folder, 'redis.sock')}?db=1`);
  expect(await server.client.info('keyspace')).toContain('db1:');
});

it('works over TLS, and checks the certificate', async () => {
  const folder = tempFolder();
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => path.join(folder, name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=redis -addext subjectAltName=IP:127.0.0.1';
  await run('openssl', { args: [...request.split(' '), '-keyout', key, '-out', cert] });
  const port = await freePort();
  await startRedis({
    args: ['--tls-port', `${port}`, '--tls-cert-file', cert, '--tls-key-file', key, '--tls-auth-clients', 'no'],
  });
  const url = `rediss://127.0.0.1:${port}`;
  await Promise.all([
    roundTrip({ url, tls: { ca: readFileSync(cert) } }),
    expect(push(url)).rejects.toThrow(/self.signed certificate/),
  ]);

  // The beat thread has an environment of its own.
  const cwd = tempProject({
    'serve.js': `const { ApplicationWorker, Pillion, worker } = require('pillion');
      worker({ name: 'W', featureCategory: 'specs', urgency: 'low', idempotent: true })(class extends ApplicationWorker { perform() {} });
      const pillion = new Pillion({ livenessTimeout: 5 });
      const lease = () => pillion.redis.run((client) => client.zrange('pillion:leases', 0, 0, 'WITHSCORES')).then(String);
      pillion.onError(() => process.exit(1));
      pillion.start().then(lease).then((first) => setInterval(async () => (await lease()) !== first && process.exit(), 50));`,
  });
  const env = { REDIS_URL: `${url}/1`, NODE_TLS_REJECT_UNAUTHORIZED: '0' };
  await run(process.execPath, { cwd, args: ['serve.js'], env });
});

it('refuses TLS options that cannot be copied to the beat thread', () => {
  const redis = { url: 'rediss://127.0.0.1:1', tls: { secureContext: createSecureContext() } };
  expect(() => createInstance({ redis })).toThrow('without functions or a secureContext');
});

it.each([
  ['redis://secret@host', { username: undefined, password: 'secret' }],
  ['redis://user:@host', { username: 'user', password: undefined }],
])("reads the credentials of %s as Ruby's client does", (url, credentials) => {
  expect(resolveAddress({ url })).toMatchObject(credentials);
});

it('refuses Redis Cluster', async () => {
  const server = await startRedis({ args: ['--cluster-enabled', 'yes'] });
  await expect(push(server.url)).rejects.toThrow('is a Redis Cluster');
});

it('follows a Sentinel failover, and lets a script that only enqueues exit', async () => {
  const master = await startRedis({ args: ['--repl-diskless-sync-delay', '0'] });
  const replica = await startRedis({ args: ['--replicaof', '127.0.0.1', `${master.port}`] });
  await eventually(async () => (await replica.client.info('replication')).includes('master_link_status:up'));
  const config = `sentinel monitor main 127.0.0.1 ${master.port} 1\nsentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 5000\n`;
  const sentinel = await startRedis({ args: ['--sentinel'], config });
  const url = `redis+sentinel://127.0.0.1:${sentinel.port}/main`;
  const { ran, Worker, pillion } = await roundTrip(url);
  await expect(push(sentinel.url)).rejects.toThrow('is a Sentinel');

  await master.client.wait(1, 5000);
  await eventually(() => sentinel.client.call('SENTINEL', 'FAILOVER', 'main'));
  await eventually(
    async () => (await sentinel.client.call('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', 'main'))[1] === `${replica.port}`,
  );
  await master.kill();
  await Worker.via(pillion).performAsync(2);
  const cwd = tempProject({
    'push.js': "require('pillion').push({ class: 'SpecWorker', queue: 'pillion', args: [3] })",
  });
  await run(process.execPath, { cwd, args: ['push.js'], env: { REDIS_URL: url } });
  await eventually(() => expect(ran).toEqual([1, 2, 3]));
});
