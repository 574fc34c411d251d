import { Pillion } from 'pillion';
import { eventually, freePort, onCleanup, run, startProxy, tempProject, usePostgres } from '../support';

const postgres = usePostgres();

function instance(database) {
  const pillion = new Pillion({ database, logLevel: 'silent' });
  onCleanup(() => pillion.close());
  return pillion;
}

const through = (port) => postgres.url.replace(`:${postgres.port}/`, `:${port}/`);

test('runs its own queries while jobs hold every connection', async () => {
  const { primary } = instance({ url: postgres.url, poolSize: 1 }).database;
  const held = await primary.pool.connect();
  expect(await primary.query('SELECT $1::int AS n', [7])).toEqual([{ n: 7 }]);
  held.release();
});

test('close() ends the connections', async () => {
  const proxy = await startProxy(postgres.port);
  const pillion = instance({ url: through(proxy.port) });
  await Promise.all([pillion.database.primary.query('SELECT 1'), pillion.database.primary.pool.query('SELECT 1')]);
  expect(proxy.connections).toBe(2);
  await pillion.close();
  await eventually(() => proxy.connections === 0);
});

test('a script loads pg on first use, survives dropped connections and exits without close()', async () => {
  const script = `
    const { Pillion } = require('pillion');
    const { primary } = new Pillion({ database: { url: process.env.URL } }).database;
    console.log('loaded', Object.keys(require.cache).some((file) => file.includes('/pg/')));
    (async () => {
      const [held, idle] = [await primary.pool.connect(), await primary.pool.connect()];
      idle.release();
      const ended = Promise.all([held, idle].map((client) => new Promise((resolve) => client.on('end', resolve))));
      await primary.query('SELECT pg_terminate_backend(unnest($1::int[]))', [[held.processID, idle.processID]]);
      const awake = setInterval(() => {}, 1000);
      await ended;
      clearInterval(awake);
      held.release();
      console.log('answer', (await primary.pool.query('SELECT 42 AS n')).rows[0].n);
    })();`;
  const cwd = tempProject({ 'script.cjs': script });
  const output = await run(process.execPath, { args: ['script.cjs'], cwd, env: { URL: postgres.url } });
  expect(output).toBe('loaded false\nanswer 42\n');
});

test('gives up on a server that has gone silent, connected or not', async () => {
  const proxy = await startProxy(postgres.port);
  const { primary } = instance({ url: through(proxy.port) }).database;
  await primary.query('SELECT 1');
  proxy.halfOpen();
  const attempts = [primary.query('SELECT 1'), primary.query('SELECT 1'), primary.pool.query('SELECT 1')];
  await Promise.all(attempts.map((attempt) => expect(attempt).rejects.toThrow(/timeout/)));
});

test('leaves no query waiting in the server when it gives up on a locked table', async () => {
  const { primary } = instance({ url: postgres.url }).database;
  await primary.query('CREATE TABLE counters AS SELECT 0 AS n');
  const migration = await postgres.client.connect();
  onCleanup(() => migration.release(true));
  await migration.query('BEGIN; LOCK TABLE counters');

  const attempts = [primary.query('SELECT n FROM counters'), primary.query('UPDATE counters SET n = $1', [1])];
  await Promise.all(attempts.map((attempt) => expect(attempt).rejects.toThrow(/timeout/)));
  const waiting = await migration.query(`SELECT FROM pg_locks WHERE relation = 'counters'::regclass AND NOT granted`);
  expect(waiting.rowCount).toBe(0);
  await migration.query('COMMIT');
  expect(await primary.query('SELECT n FROM counters')).toEqual([{ n: 0 }]);
});

test('names the server that failed, without its password', async () => {
  const port = await freePort();
  await expect(instance({ url: through(port) }).database.primary.query('SELECT 1')).rejects.toMatchObject({
    message: `PostgreSQL at 127.0.0.1:${port}: connect ECONNREFUSED 127.0.0.1:${port}`,
    code: 'ECONNREFUSED',
  });
});

test.each([
  ['postgres://me:hunter2@db/app', /database must be an object/],
  [{ url: undefined }, /database.url is missing/],
  [{ url: 'host=db password=hunter2' }, /database.url must be a URL/],
  [{ url: 'postgres://me:hunter2/x@db/app' }, /percent-encoded/],
  [{ url: 'postgres://db/app', replicas: ['me:hunter2@db'] }, /database.replicas must be a list/],
])('refuses %j without showing it', (database, message) => {
  expect(() => new Pillion({ database })).toThrow(message);
  expect(() => new Pillion({ database })).not.toThrow(/hunter2/);
});

test('says how to configure a database when there is none', () => {
  expect(() => new Pillion().database.primary).toThrow('configure({ database: { url } })');
});
