import { startNode, tempProject, useRedis } from '../support';

const redis = useRedis();

it("keeps a script alive for its enqueues, during and after node:test's fake timers", async () => {
  const cwd = tempProject({
    'enqueue.cjs': `
      const { mock } = require('node:test');
      const { push } = require('pillion');
      (async () => {
        mock.timers.enable({ apis: ['setInterval'] });
        await push({ class: 'HardJob', args: ['during'] });
        mock.timers.reset();
        await push({ class: 'HardJob', args: ['after'] });
        console.log('both resolved');
      })();`,
  });
  const child = startNode({ args: ['enqueue.cjs'], cwd, env: { REDIS_URL: redis.url } });
  expect(await child.exited).toEqual({ code: 0, signal: null });
  expect(child.output).toContain('both resolved');
  expect(await redis.client.llen('queue:default')).toBe(2);
});
