import { getRequestListener } from '@hono/node-server';
import express from 'express';
import Fastify from 'fastify';
import { Hono } from 'hono';
import { type Dashboard, dashboard } from 'pillion/web';
import { createInstance, onCleanup, useRedis } from '../support';
import { addressesIn, crawl, get, listen, post, scored } from './support';

const redis = useRedis();

/** Each application parses every body, knows its user from a header, and has a page of its own. */
const frameworks = {
  Express: {
    userOf: (request) => request.user,
    mount(handler: Dashboard, path: string) {
      const app = express().use(express.json(), express.urlencoded(), express.raw({ type: '*/*' }));
      app.use((request, _, next) => (Object.assign(request, { user: request.get('user') }), next()));
      return listen(app.use(path, handler).get('/own', (_, response) => void response.send('own')));
    },
  },
  Fastify: {
    userOf: (request) => request.user,
    async mount(handler: Dashboard, path: string) {
      const app = Fastify({ forceCloseConnections: true });
      app.addContentTypeParser('application/x-www-form-urlencoded', { parseAs: 'string' }, async (_, body) => body);
      app.addHook('preHandler', async (request) => void Object.assign(request, { user: request.headers.user }));
      app.get('/own', async () => 'own').register(handler.fastify, { prefix: path });
      onCleanup(() => app.close());
      return `${await app.listen({ host: '127.0.0.1', port: 0 })}/`;
    },
  },
  Hono: {
    userOf: (context) => context.get('user'),
    mount(handler: Dashboard, path: string) {
      const app = new Hono<{ Variables: { user?: string } }>().use(async (c, next) => {
        await c.req.parseBody();
        c.set('user', c.req.header('user'));
        await next();
      });
      app.all(`${path}/*`, handler.hono(path)).get('/own', (c) => c.text('own'));
      return listen(getRequestListener(app.fetch, { overrideGlobalObjects: false }) as never);
    },
  },
};

describe.each(Object.entries(frameworks))('in %s', (_, { mount, userOf }) => {
  const mounted = (path: string, authorize: any = 'everyone') =>
    mount(dashboard({ pillion: createInstance({ redis: redis.url }), authorize }), path);

  test.each(['/jobs', '/admin/queues'])('every page and file is served under %s', async (path) => {
    await redis.client.zadd('dead', ...scored(1));
    const site = await mounted(path);
    const root = `${site}${path.slice(1)}/`;

    const pages = await crawl(root);
    expect(pages.size).toBeGreaterThan(12);
    expect([...pages].filter(([, { status }]) => status !== 200)).toEqual([]);
    const [script] = addressesIn(pages.get(root)!.body, root, 'src');
    expect((await get(script!)).headers['content-type']).toMatch('text/javascript');
    expect((await get(`${site}own`)).body).toBe('own');
    expect((await get(`${root}no/such/page`)).status).toBe(404);
  });

  test('the mount point gains the slash that its links need', async () => {
    const address = `${await mounted('/admin/jobs')}admin/jobs?range=live`;
    const { status, headers } = await get(address);
    expect([status, new URL(headers.location!, address).href]).toEqual([302, address.replace('?', '/?')]);
  });

  test('changes work behind body parsers', async () => {
    await redis.client.zadd('dead', ...scored(3));
    const root = `${await mounted('/jobs')}jobs/`;

    const paused = await post(`${root}queues?name=mail&action=pause`, {}, 'unread=1');
    expect([paused.status, new URL(paused.headers.location!, root).href]).toEqual([303, `${root}queues`]);
    expect((await get(`${root}queues`)).body).toContain('Resume');
    expect((await post(`${root}change?in=dead&all=retry`)).body).toContain('3 jobs retried.');
    expect(await redis.client.llen('queue:pillion')).toBe(3);
  });

  test("authorize is given the framework's own request", async () => {
    const root = `${await mounted('/jobs', async (request) => userOf(request) === 'ada')}jobs/`;
    expect((await get(root, { user: 'ada' })).status).toBe(200);
    expect((await get(root, { user: 'eve' })).status).toBe(403);
  });
});

test("it leaves the application's globals alone", async () => {
  const before = [Request, Response];
  await get(await listen(dashboard({ pillion: createInstance({ redis: redis.url }), authorize: 'everyone' })));
  expect([Request, Response]).toEqual(before);
});

describe('the path that Hono is given', () => {
  const handler = () => dashboard({ authorize: 'everyone', pillion: createInstance({ redis: redis.url }) });

  test.each(['/:team/jobs', '/:team{[^/]{1,9}}/jobs'])('may be the pattern %s', async (path) => {
    const app = new Hono().all(`${path}/*`, handler().hono(path));
    expect((await app.request('/a/jobs/workers')).status).toBe(200);
  });

  test('cannot be left out', () => {
    expect(() => handler().hono({} as never)).toThrow("handler.hono('/jobs')");
  });
});
