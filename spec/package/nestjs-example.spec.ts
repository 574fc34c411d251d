import path from 'node:path';
import { run, startProcess, useRedis } from '../support';
import { INSTALL_TIMEOUT, installExample } from '../support/installed';

const redis = useRedis();
let cwd: string;

beforeAll(async () => {
  cwd = await installExample('nestjs');
  await run('npm', { args: ['run', 'build'], cwd });
}, INSTALL_TIMEOUT);

test('a NestJS worker gets its dependency, which jobs share, and each job keeps its own jid', async () => {
  const env = { REDIS_URL: redis.url };
  const printed = await run(process.execPath, { args: ['dist/enqueue.js', 'Ada', 'Grace'], cwd, env });
  const [first, second] = printed.split('\n');

  const cli = path.join(cwd, 'node_modules/.bin/pillion');
  const server = startProcess(cli, { args: ['-r', './dist/worker.js'], cwd, env });
  expect(await server.waitForLog('Hello, Ada. You are number 1')).toMatchObject({ jid: first });
  expect(await server.waitForLog('Hello, Grace. You are number 2')).toMatchObject({ jid: second });
  expect(await server.stop()).toEqual({ code: 0, signal: null });
});
