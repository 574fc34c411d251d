import { eventually, startPillion, useRedis } from '../support';
import { get, listen, post } from './support';

const redis = useRedis();

const start = (args: string[], env = {}) =>
  startPillion({ args: ['web', '--port', '0', ...args], env: { REDIS_URL: redis.url, ...env } });
const addressOf = (web: ReturnType<typeof start>) =>
  eventually(() => /http:\S+/.exec(web.stdout)?.[0] ?? false) as Promise<string>;

test('it serves on loopback until TERM', async () => {
  const web = start([]);
  const root = await addressOf(web);
  expect(root).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  expect((await get(root)).body).toContain('<h1>Overview</h1>');
  expect(await web.stop()).toEqual({ code: 0, signal: null });
});

test('it takes a password, host names and read-only mode', async () => {
  const root = await addressOf(
    start(['--read-only', '--allow-host', 'jobs.example.com'], { PILLION_WEB_PASSWORD: 'secret' }),
  );
  const headers = { authorization: `Basic ${btoa('pillion:secret')}` };
  expect((await get(root)).status).toBe(401);
  expect((await get(root, { ...headers, host: 'jobs.example.com' })).status).toBe(200);
  expect((await post(`${root}queues?name=mail&action=pause`, headers)).body).toContain('read-only');
});

test.each([
  [['--host', '0.0.0.0'], {}, 'Set PILLION_WEB_PASSWORD'],
  [['--host', '::'], {}, 'Set PILLION_WEB_PASSWORD'],
  [['--host', ''], {}, 'Set PILLION_WEB_PASSWORD'],
  [[], { PILLION_WEB_PASSWORD: '' }, 'PILLION_WEB_PASSWORD is empty'],
])('%j with %j is refused before it listens', async (args, env, message) => {
  const web = start(args, env);
  expect((await web.exited).code).toBe(1);
  expect(web.stderr.trim().split('\n')).toEqual([expect.stringContaining(message)]);
});

test('a port in use gets one clear line', async () => {
  const web = start(['--port', new URL(await listen(() => {})).port]);
  expect((await web.exited).code).toBe(1);
  expect(web.stderr).toMatch(/^[^\n]*address already in use.*Choose another --port[^\n]*\n$/);
});
