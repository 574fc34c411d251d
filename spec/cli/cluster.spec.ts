import { createServer } from 'node:net';
import { eventually, freePort, onCleanup, useRedis } from '../support';
import { javaScriptWorker, push } from './application';
import { isAlive, supervise, workersFile } from './supervised';

const redis = useRedis();
const STARTED = 'Pillion started';
const CLEAN_EXIT = { code: 0, signal: null };

async function startCluster(args: string[] = [], files = {}) {
  const cluster = supervise(redis.url, ['cluster', ...args], files);
  await cluster.waitForLog('Cluster started');
  return cluster;
}

const withExtra = (extra) => ({ 'w.mjs': workersFile({ extra }) });

test('runs a process for each group, passes flags and signals on, and leaves nothing behind', async () => {
  const cluster = await startCluster(['quick,quick,other', '*', '-c', '3']);
  await cluster.nth(STARTED, 2);
  expect(
    cluster
      .lines(STARTED)
      .map(({ queues, concurrency }) => `${queues.join()} at ${concurrency}`)
      .sort(),
  ).toEqual(['quick,other at 3', 'quick,pillion at 3']);
  await push(redis.client, 'Held', 1);
  await cluster.waitForLog('holding');

  cluster.signal('SIGTTIN');
  await cluster.waitForLog('1 of 3 slots are busy');
  cluster.signal('SIGTSTP');
  await cluster.nth('Quiet: taking no more jobs', 2);
  cluster.signal('SIGTERM');
  await cluster.waitForLog('Pillion stopped');
  cluster.write({ release: '' });

  expect(await cluster.exited).toEqual(CLEAN_EXIT);
  await cluster.waitForLog({ class: 'Held', job_status: 'done' });
  expect(await redis.client.exists('processes', 'pillion:leases', 'queue:pillion')).toBe(0);
});

test('its processes move due jobs and fire cron entries', async () => {
  const due = JSON.stringify({ class: 'Quick', queue: 'quick', jid: 'due', args: [1] });
  await redis.client.zadd('schedule', 1, due);

  const cluster = await startCluster([], { 'config/schedule.yml': "tick: { cron: '* * * * * *', class: Quick }" });
  await cluster.waitForLog({ jid: 'due', job_status: 'done' });
  await cluster.nth('ran', 2);
});

test("--dry-run shows the config file's groups and what they leave out, without Redis", async () => {
  const config = 'queue_groups:\n  - [a, a, b]\n  - quick\nconcurrency: 7';
  const plan = supervise('unix:///nonexistent.sock', ['cluster', '-n', '2', '--dry-run'], {
    'config/pillion.yml': config,
  });
  expect(await plan.exited).toEqual(CLEAN_EXIT);
  expect(
    plan.stdout
      .trim()
      .split('\n')
      .map((line) => line.replaceAll(/ +/g, ' ')),
  ).toEqual([
    'PROCESS CAPSULE CONCURRENCY QUEUES',
    '1 default 7 a,2 b,1',
    '2 default 7 a,2 b,1',
    '3 default 7 quick',
    '4 default 7 quick',
    '',
    'NOT SERVED QUEUE',
    'Blocking pillion',
    'Held pillion',
  ]);
});

test.each([
  [['critical,2'], 'Repeat a queue to give it weight'],
  [['a,,b'], 'has an empty name'],
  [['node_modules', 'w.mjs'], "Quote it: '*'"],
  [['-n', '1000'], 'the limit is 512'],
])('refuses %j', async (args, message) => {
  const cluster = supervise(redis.url, ['cluster', ...args]);
  expect((await cluster.exited).code).toBe(1);
  expect(cluster.stderr).toContain(message);
});

test('fails when a child cannot start', async () => {
  const failing = "import { on } from 'pillion'; on('startup', () => { throw new Error('no database'); });";
  const cluster = supervise(redis.url, ['cluster', '-n', '2'], withExtra(failing));
  expect((await cluster.exited).code).toBe(1);
  expect(cluster.stderr).toMatch(/no database[^]*A process of the cluster could not start/);
});

describe('a child that dies', () => {
  test('is replaced with a growing delay, and its job runs again at once', async () => {
    const cluster = await startCluster();
    await push(redis.client, 'Held', 1);
    for (const crashes of [0, 1]) {
      const line = await cluster.nth('holding', crashes + 1);
      expect(line.crashes).toBe(crashes);
      process.kill(line.pid, 'SIGKILL');
    }
    expect(await cluster.nth('holding', 3)).toMatchObject({ crashes: 2 });
    expect(cluster.logs.flatMap((line) => line.restart_in_s ?? [])).toEqual([0, 1]);
  });

  test('has its job taken over by a sibling, with its slot, even when no new child can start', async () => {
    const limited = workersFile().replace('"name":"Held"', '$&, concurrencyLimit: () => 1');
    const cluster = await startCluster(['-n', '2'], { 'w.mjs': limited });
    await push(redis.client, 'Held', 1);
    const { pid } = await cluster.nth('holding', 1);
    cluster.write({ 'w.mjs': 'not JavaScript' });
    process.kill(pid, 'SIGKILL');
    expect((await cluster.nth('holding', 2)).pid).not.toBe(pid);
    await cluster.waitForLog('ended with exit code 1');
  });
});

test('a child that passes the memory limit is replaced, and its job counts no crash', async () => {
  const hog = javaScriptWorker('Hog', { perform: 'globalThis.kept = Buffer.alloc(320 * 2 ** 20, 1);' });
  const cluster = await startCluster(['--max-memory', '300', '-t', '0.1'], withExtra(hog));
  await push(redis.client, 'Held', 1);
  const { pid } = await cluster.nth('holding', 1);
  await push(redis.client, 'Hog', 2);

  await cluster.waitForLog(new RegExp(`Process ${pid} uses \\d+ MB, over the limit of 300 MB`));
  expect(await cluster.nth('holding', 2)).toMatchObject({ label: 1, crashes: 0 });
  await eventually(() => !isAlive(pid));
});

describe('HUP', () => {
  test('brings new code in, one child at a time, and the running job counts no crash', async () => {
    const cluster = await startCluster(['pillion', 'quick', '-t', '0.1']);
    await push(redis.client, 'Held', 1);
    await cluster.nth('holding', 1);
    cluster.write({ 'w.mjs': workersFile({ version: 2 }) });
    cluster.signal('SIGHUP');

    await cluster.waitForLog('Cluster restarted');
    expect(await cluster.nth('holding', 2)).toMatchObject({ version: 2, crashes: 0 });
    const inOrder = cluster.logs.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time));
    const steps = inOrder.flatMap(({ message }) => /^Pillion (started|stopped)$/.exec(message)?.[1] ?? []);
    expect(steps.slice(2)).toEqual(['started', 'stopped', 'started', 'stopped']);
  });

  test('leaves the old children running when the new code is broken', async () => {
    const cluster = await startCluster();
    cluster.write({ 'w.mjs': 'not JavaScript' });
    cluster.signal('SIGHUP');
    await cluster.waitForLog('The restart is called off');
    await push(redis.client, 'Quick', 1, 'quick');
    expect(await cluster.nth('ran', 1)).toMatchObject({ version: 1, pid: cluster.lines(STARTED)[0].pid });
  });
});

test('children hand their jobs back and exit when the supervisor is killed', async () => {
  const cluster = await startCluster(['-n', '2', '-t', '0.1']);
  const job = await push(redis.client, 'Held', 1);
  await cluster.nth('holding', 1);

  // The children share the supervisor's standard error, so it closes only when they have ended too.
  await cluster.stop('SIGKILL');
  expect(await redis.client.lrange('queue:pillion', 0, -1)).toEqual([job]);
  expect(await redis.client.exists('processes', 'pillion:leases')).toBe(0);
});

test("long lines of several children do not cut into each other's", async () => {
  const noisy = `import { on } from 'pillion'; import { defaultInstance } from 'pillion';
    on('quiet', () => { for (let i = 0; i < 20; i++) defaultInstance().logger.info({ text: 'é'.repeat(150_000) }, 'long'); });`;
  const cluster = await startCluster(['-n', '2'], withExtra(noisy));
  await cluster.stop();
  expect(cluster.lines('long').map(({ text }) => text.length)).toEqual(Array(40).fill(150_000));
});

describe('the metrics port', () => {
  async function startServing(args: string[], config = '') {
    const port = await freePort();
    const cluster = await startCluster(args, { 'config/pillion.yml': `metrics_port: ${port}\n${config}` });
    const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
    const read = async (pattern) => Number(pattern.exec(await (await get('/metrics')).text())?.[1]);
    return { cluster, get, read };
  }

  test('adds the children up, and keeps what replaced ones had counted', async () => {
    const { cluster, get, read } = await startServing(['pillion', 'quick', '-c', '4']);
    const done = /^sidekiq_jobs_completion_seconds_count\{(?=.*worker="Quick")(?=.*"done").*\} (\d+)$/m;
    await eventually(async () => (await get('/readiness')).ok);
    expect(await read(/^sidekiq_concurrency (\d+)$/m)).toBe(8);

    for (const label of [1, 2, 3]) await push(redis.client, 'Quick', label, 'quick');
    await cluster.nth('ran', 3);
    cluster.signal('SIGHUP');
    await cluster.waitForLog('Cluster restarted');
    await push(redis.client, 'Quick', 4, 'quick');
    await cluster.nth('ran', 4);

    await eventually(async () => expect(await read(done)).toBe(4));
    expect(await read(/^sidekiq_concurrency (\d+)$/m)).toBe(8);
  });

  test('answers while a child is blocked, and fails /liveness past max_stall', async () => {
    const { get } = await startServing([], 'max_stall: 1');
    await push(redis.client, 'Blocking', 1);
    await eventually(async () => (await get('/liveness')).status === 503);
    expect((await get('/metrics')).status).toBe(200);
  });

  test('stops the start when it is taken', async () => {
    const port = await freePort();
    const squatter = createServer().listen(port, '127.0.0.1');
    onCleanup(() => squatter.close());
    const cluster = supervise(redis.url, ['cluster', '--metrics-port', `${port}`]);
    expect((await cluster.exited).code).toBe(1);
    expect(cluster.stderr).toContain(`Cannot serve metrics on port ${port}`);
  });
});
