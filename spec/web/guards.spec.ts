import { dashboard } from 'pillion/web';
import { createInstance, useRedis } from '../support';
import { crawl, get, post, scored, serveDashboard } from './support';

const redis = useRedis();
const serve = (options = {}) => serveDashboard(createInstance({ redis: redis.url }), options);
const basic = (pair: string) => ({ authorization: `Basic ${Buffer.from(pair).toString('base64')}` });
const DELETE_ALL = 'change?in=dead&all=delete';

beforeEach(() => redis.client.zadd('dead', ...scored(2)));
afterEach(expectNothingDeleted);

async function expectNothingDeleted() {
  expect(await redis.client.zcard('dead')).toBe(2);
}

describe('authorisation', () => {
  test.each([
    [undefined, 'authorize is missing'],
    [{ authorize: true }, "or 'everyone'"],
    [{ authorize: { username: 'ada', password: undefined } }, 'authorize.password is missing'],
    [{ authorize: { username: 'ada', password: '' } }, 'authorize.password must be a non-empty string'],
    [{ authorize: 'everyone', readonly: true }, "Use 'readOnly'"],
    [{ authorize: 'everyone', hosts: ['https://jobs.example.com'] }, 'without a scheme, port or wildcard'],
    [{ authorize: 'everyone', hosts: ['jobs.example.com:80'] }, 'without a scheme, port or wildcard'],
  ])('the options %j are refused', (options, message) => {
    expect(() => dashboard(options as never)).toThrow(message);
  });

  test('a password guards pages, files and changes', async () => {
    const root = await serve({ authorize: { username: 'ada', password: 'sé:cret' } });
    for (const headers of [{}, basic('ada:wrong'), basic('eve:sé:cret'), { authorization: 'Basic !' }]) {
      const answers = [
        await get(root, headers),
        await get(`${root}pillion.js`, headers),
        await post(root + DELETE_ALL, headers),
      ];
      expect(answers.map(({ status }) => status)).toEqual([401, 401, 401]);
      expect(answers[0]!.headers['www-authenticate']).toBe('Basic realm="Pillion"');
    }
    expect((await get(root, basic('ada:sé:cret'))).status).toBe(200);
  });

  test.each([false, undefined, 'no', {}])('a function that gives %j lets nobody in', async (answer) => {
    const root = await serve({ authorize: async () => answer });
    expect((await post(root + DELETE_ALL)).status).toBe(403);
  });

  test('a function that throws lets nobody in, and its error goes only to the log', async () => {
    const pillion = createInstance({ redis: redis.url });
    const root = await serveDashboard(pillion, { authorize: () => Promise.reject(new Error('private detail')) });
    const { status, body } = await post(root + DELETE_ALL);
    expect([status, body.includes('private detail')]).toEqual([500, false]);
    expect(pillion.logs).toContainEqual(expect.objectContaining({ message: 'private detail' }));
  });
});

describe('the Host header', () => {
  test.each(['localhost:1', '127.0.0.1', '[::1]:80', 'Jobs.Example.com:8443'])('%s is answered', async (host) => {
    expect((await get(await serve({ hosts: ['jobs.example.com'] }), { host })).status).toBe(200);
  });

  test.each(['other.example', 'localhost.other.example', 'a.jobs.example.com', '192.0.2.1'])(
    '%s is refused',
    async (host) => {
      const root = await serve({ hosts: ['jobs.example.com'] });
      const headers = { host, origin: `http://${host}`, 'x-forwarded-host': 'localhost' };
      expect(await get(root, headers)).toMatchObject({ status: 403, body: expect.stringContaining('--allow-host') });
      expect((await post(root + DELETE_ALL, headers)).status).toBe(403);
    },
  );
});

describe('other sites', () => {
  test.each([
    {},
    { origin: 'null' },
    { origin: 'http://other.example' },
    { origin: 'http://127.0.0.1:1' },
    { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' },
    { 'sec-fetch-site': 'same-site', 'content-type': 'application/json' },
  ])('a change with the headers %j is refused', async (headers) => {
    expect((await get((await serve()) + DELETE_ALL, headers, 'POST')).status).toBe(403);
  });

  test('may link to a page, which changes nothing, but not embed one', async () => {
    const address = (await serve()) + DELETE_ALL;
    const statusAs = async (use: string) =>
      (await get(address, { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': use })).status;
    expect(await Promise.all(['document', 'iframe', 'script', 'empty'].map(statusAs))).toEqual([200, 403, 403, 403]);
  });

  test('its own forms pass behind a proxy that ends TLS', async () => {
    const root = await serve({ hosts: ['jobs.example.com'] });
    const headers = { host: 'jobs.example.com', origin: 'https://jobs.example.com' };
    expect((await post(`${root}queues?name=mail&action=pause`, headers)).status).toBe(303);
  });
});

test('read-only mode offers no change and refuses each', async () => {
  const root = await serve({ readOnly: true });
  await redis.client.sadd('queues', 'mail');
  for (const { body } of (await crawl(root)).values())
    expect(body).not.toMatch(/method="post"|<input type="checkbox"|href="\.\/change/);
  for (const path of [
    DELETE_ALL,
    'queues?name=mail&action=pause',
    'cron?name=a&action=run',
    'signal?identity=a&signal=stop',
  ]) {
    expect(await post(root + path)).toMatchObject({ status: 403, body: 'This dashboard is read-only.' });
  }
});

test('every page has the strict content policy, needs no exception from it and is not cached', async () => {
  for (const { headers, body } of (await crawl(await serve(), ['missing', 'jobs?in=nowhere'])).values()) {
    expect(headers).toMatchObject({
      'content-security-policy':
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-store',
    });
    expect(body).not.toMatch(/<style|<script>| style=| on\w+=|https?:/);
  }
});
