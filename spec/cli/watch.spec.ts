import { eventually, useRedis } from '../support';
import { push } from './application';
import { supervise, workersFile } from './supervised';

const redis = useRedis();

const watch = (files = {}) => supervise(redis.url, ['--watch'], files);

test('a change restarts the process, which takes the running job up again without waiting for the timeout', async () => {
  const watcher = watch({ 'config/pillion.yml': 'timeout: 600' });
  await push(redis.client, 'Held', 1);
  await watcher.nth('holding', 1);
  watcher.write({ 'node_modules/x/index.js': '', 'out/report.json': '{}', '.cache/a.js': '' });
  watcher.write({ 'w.mjs': workersFile({ version: 2 }) });
  expect(await watcher.nth('holding', 2)).toMatchObject({ version: 2, crashes: 0 });

  watcher.write({ 'config/pillion.yml': 'concurrency: 2' });
  await watcher.waitForLog({ message: 'Pillion started', concurrency: 2 });
  const changes = watcher.logs.flatMap(({ message }) => /^(.*) changed/.exec(message)?.[1] ?? []);
  expect([...new Set(changes)]).toEqual(['w.mjs', 'config/pillion.yml']);
  expect(await watcher.stop('SIGINT')).toEqual({ code: 0, signal: null });
  expect(await redis.client.llen('queue:pillion')).toBe(1);
});

test('a syntax error is shown, and the next change is awaited', async () => {
  const watcher = watch({ 'w.mjs': "import './lib/helper.mjs';", 'lib/helper.mjs': 'const =' });
  await watcher.waitForLog('Waiting for a change');
  expect(watcher.stderr).toContain('SyntaxError');

  watcher.write({ 'lib/helper.mjs': workersFile({ version: 2 }) });
  await push(redis.client, 'Quick', 1, 'quick');
  expect(await watcher.nth('ran', 1)).toMatchObject({ version: 2 });
});

test('a process that blocks its event loop is killed, and its job counts no crash', async () => {
  const watcher = watch();
  await push(redis.client, 'Blocking', 1);
  await eventually(() => watcher.stderr.includes('blocking'));
  watcher.write({ 'w.mjs': workersFile({ version: 2 }).replaceAll("existsSync('release')", 'true') });

  await watcher.waitForLog('Killing it');
  expect(await watcher.nth('ran', 1)).toMatchObject({ version: 2, crashes: 0 });
});
