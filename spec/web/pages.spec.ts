import { once } from 'node:events';
import http from 'node:http';
import * as fc from 'fast-check';
import { Admin } from 'pillion/admin';
import { atLeast, indentJson } from '../../src/web/view/format';
import { createInstance, defineWorker, eventually, startPostgres, startProxy, startRedis, useRedis } from '../support';
import { addressesIn, crawl, get, jobJson, post, scheduleFile, scored, serveDashboard } from './support';

const redis = useRedis();
const MARKUP = `"'><x-injected a='b'></textarea></title>`;

let root: string;
let admin: Admin;
beforeEach(async () => {
  admin = new Admin(createInstance({ redis: redis.url }));
  root = await serveDashboard(admin.pillion);
});

async function putEverywhere(entries: (string | Buffer)[], queue = 'pillion') {
  const members = entries.flatMap((entry, index) => [index === 0 ? 'inf' : 10 ** index, entry]);
  for (const key of ['dead', 'retry', 'schedule']) await redis.client.zadd(key, ...members);
  await redis.client
    .multi()
    .lpush(`queue:${queue}`, ...entries)
    .sadd('queues', queue)
    .exec();
  await redis.client
    .multi()
    .rpush(`pillion:held:maintenance:${queue}`, ...entries)
    .sadd('pillion:holds:maintenance', queue)
    .exec();
  await redis.client.sadd('processes', queue);
  await redis.client.hset(queue, 'info', entries[0]!, 'beat', entries[0]!, 'busy', entries[0]!);
  await redis.client.hset(`${queue}:work`, ...entries.flatMap((entry, index) => [index, entry]));
}

async function expectEveryPageToWork(extra: string[] = []) {
  const pages = await crawl(root, ['jobs?in=all&text=e', 'jobs?in=all&error=e', ...extra]);
  const failed = [...pages].filter(
    ([, { status, body }]) => status !== 200 || body.length > 2e6 || /NaN|undefined|<x-injected/.test(body),
  );
  expect(failed.map(([address, { status, body }]) => [address, status, body.slice(-400)])).toEqual([]);
  return pages;
}

describe("other programs' data", () => {
  test('text stays text on every page', async () => {
    const names = [
      'class',
      'queue',
      'jid',
      'error_class',
      'error_message',
      'meta.organization_id',
      `meta.${MARKUP}`,
      'hostname',
      'tag',
      'version',
    ];
    const fields = Object.fromEntries(names.map((name) => [name, MARKUP]));
    const lookalike = { isEscaped: true, toString: MARKUP };
    await putEverywhere(
      [
        jobJson(1, {
          ...fields,
          args: [MARKUP, lookalike],
          error_backtrace: [MARKUP],
          labels: [MARKUP],
          queues: [MARKUP],
        }),
        MARKUP,
      ],
      MARKUP,
    );
    const text = encodeURIComponent(MARKUP);

    const pages = await expectEveryPageToWork([
      `jobs?in=dead&text=${text}`,
      `change?in=dead&all=move&class=${text}&queue=${text}`,
    ]);
    expect(pages.get(`${root}queues`)!.body).toContain('&lt;x-injected');
    const cookie = (await post(`${root}queues?action=pause&name=${text}`)).headers['set-cookie']![0]!;
    expect((await get(root, { cookie })).body).toMatch(/role="status">The queue &quot;&#39;&gt;&lt;x-injected/);
    expect((await post(`${root}change?in=${text}&all=kill`)).body).not.toContain('<x-injected');
  });

  test('entries that are not jobs leave every page working', async () => {
    const fieldNames = [
      'class',
      'args',
      'queue',
      'jid',
      'wrapped',
      'compressed',
      'created_at',
      'enqueued_at',
      'failed_at',
      'retry_count',
      'error_class',
      'error_message',
      'error_backtrace',
      'meta.organization_id',
    ];
    const allFields = (value: unknown, names = fieldNames) =>
      jobJson(0, Object.fromEntries(names.map((name) => [name, value])));
    await putEverywhere([
      Buffer.from([0xff, 0xfe, 0x00, 0xc3]),
      '',
      'null',
      '[]',
      '{"class":"NoArgs"}',
      '{"__proto__":{"class":"A"},"class":"constructor","args":[{"__proto__":1}],"queue":"__proto__","meta.__proto__":1}',
      '{"class":"Half\\ud83d","args":["\\ud83d"],"queue":"\\ud83d","jid":"\\u0000"}',
      `{"class":"Deep","args":${'['.repeat(100_000)}${']'.repeat(100_000)}}`,
      ...[null, 1e300, '', { toString: 1 }].flatMap((value) => [
        allFields(value),
        allFields(value, fieldNames.slice(2)),
      ]),
      jobJson(1, { compressed: true, args: ['not deflated'], error_backtrace: 'not deflated' }),
    ]);
    const pages = await expectEveryPageToWork();
    expect([...pages.keys()].filter((address) => address.includes('/job?'))).toHaveLength(5 * 17);
  });

  test('a job of 50 MB is cut short', async () => {
    const entry = jobJson(1, { args: ['e'.repeat(50e6)] });
    await redis.client.multi().lpush('queue:pillion', entry).sadd('queues', 'pillion').exec();
    const pages = await expectEveryPageToWork();
    expect([...pages.values()].some(({ body }) => body.includes('48\u00a0MB'))).toBe(true);
  });

  test('arguments are indented with their numbers as they were written', async () => {
    expect(indentJson('[9007199254740993,1.0,{"a":"[,\\""},[]]')).toBe(
      '[\n  9007199254740993,\n  1.0,\n  {\n    "a": "[,\\""\n  },\n  []\n]',
    );
    await fc.assert(
      fc.property(fc.json({ maxDepth: 4 }), (json) => indentJson(json) === JSON.stringify(JSON.parse(json), null, 2)),
      { seed: 6 },
    );
  });
});

describe('changing jobs', () => {
  beforeEach(() => redis.client.zadd('retry', ...scored(60, (n) => ({ class: n % 3 ? 'A' : 'B' }))));
  const noticeAfter = async (path: string) => decodeURIComponent((await post(root + path)).headers['set-cookie']![0]!);

  test('pages hold 25 jobs, and one past the end shows the last', async () => {
    expect((await get(`${root}jobs?in=retry&page=2`)).body).toContain('26–50 of 60');
    expect((await get(`${root}jobs?in=retry&page=99`)).body).toContain('51–60 of 60');
  });

  test('only the ticked jobs change, whatever the filter, and a second try says that they have left', async () => {
    const { jobs } = await admin.jobs.list('retry', { count: 2 });
    const path = `change?in=retry&class=A&action=kill&${jobs.map(({ handle }) => `handle=${handle}`).join('&')}`;
    expect(await noticeAfter(path)).toContain('2 jobs killed.');
    expect(await noticeAfter(path)).toContain('2 jobs had left already.');
    expect(await redis.client.zcard('retry')).toBe(58);
    expect((await get(`${root}job?handle=${jobs[0]!.handle}`)).status).toBe(404);
  });

  test('the buttons of a confirmation keep its filter, and a dry run changes nothing', async () => {
    const { body } = await get(`${root}change?in=retry&class=B&all=move&queue=ruby`);
    const [dryRun, move] = addressesIn(body, root, 'formaction');
    expect((await post(dryRun!)).body).toContain('20 jobs would be moved.');
    expect((await admin.jobs.search('retry', { text: 'ruby' })).jobs).toEqual([]);
    expect((await post(move!)).body).toContain('20 jobs moved.');
    expect((await admin.jobs.search('retry', { text: 'ruby' })).jobs).toHaveLength(20);
  });

  test.each([
    ['change?in=retry&action=delete', 'No job was selected'],
    ['change?in=retry&all=constructor', 'must be one of retry, run'],
    ['change?in=retry&all=move', 'lacks &quot;queue&quot;'],
    ['change?in=retry&action=delete&handle=x', 'is not a handle'],
    ['signal?identity=retry&signal=stop', 'No live process is named'],
  ])('%s is refused', async (path, message) => {
    expect(await post(root + path)).toMatchObject({ status: 400, body: expect.stringContaining(message) });
    expect(await redis.client.zcard('retry')).toBe(60);
  });

  test('long work shows progress, and stops when the visitor leaves', async () => {
    await redis.client.zadd('dead', ...scored(20_000));
    const proxy = await startProxy(redis.port);
    const pillion = createInstance({ redis: proxy.url });
    const slow = await serveDashboard(pillion);
    const deleting = jest.spyOn(Object.getPrototypeOf(admin.jobs), 'delete');
    proxy.delay(50);

    const request = http.request(`${slow}change?in=dead&all=delete`, {
      method: 'POST',
      headers: { 'sec-fetch-site': 'same-origin' },
    });
    const [response] = await once(request.end(), 'response');
    for await (const chunk of response) if (/Examined [\d,]+ of 20,000/.test(chunk)) break;
    const { changed } = await deleting.mock.results[0]!.value;
    deleting.mockRestore();
    expect(changed).toBeLessThan(20_000);
    expect(await redis.client.zcard('dead')).toBe(20_000 - changed);
  });
});

test('a cron entry is disabled, enabled and run from its page', async () => {
  const ran: unknown[] = [];
  const schedule = { yearly: { class: 'SpecWorker', cron: '0 0 29 2 *', args: [1] } };
  await createInstance({
    redis: redis.url,
    workers: [defineWorker((n) => ran.push(n))],
    cronFile: scheduleFile(schedule),
  }).start();
  const buttons = async () => addressesIn((await get(`${root}cron`)).body, root, 'formaction');
  await eventually(async () => (await buttons()).length === 2);

  for (const status of ['disabled', 'enabled']) {
    await post((await buttons())[1]!);
    expect(await admin.cron.list()).toMatchObject([{ status }]);
  }
  await post((await buttons())[0]!);
  await eventually(() => expect(ran).toEqual([1]));
});

test.each([
  ['quiet', 'TSTP'],
  ['stop', 'TERM'],
])('a process is told to %s once that is confirmed', async (name, signal) => {
  await redis.client.multi().sadd('processes', 'host:1').hset('host:1', 'info', '{}').exec();
  const links = addressesIn((await get(`${root}processes`)).body, root);
  const { body } = await get(links.find((address) => address.endsWith(`signal=${name}`))!);
  expect(await redis.client.exists('host:1-signals')).toBe(0);
  await post(addressesIn(body, root, 'formaction')[0]!);
  expect(await redis.client.lrange('host:1-signals', 0, -1)).toEqual([signal]);
});

test('while PostgreSQL is down, only the organizations page fails, and says why', async () => {
  const postgres = await startPostgres();
  await postgres.stop();
  const database = { url: postgres.url };
  const pages = await crawl(await serveDashboard(createInstance({ redis: redis.url, database, organizations: true })));
  const failed = [...pages].filter(([, { status }]) => status !== 200);
  expect(failed).toMatchObject([[expect.stringMatching(/organizations$/), { body: expect.stringMatching(/Postgre/) }]]);
});

test('while Redis is down, a page says so', async () => {
  const server = await startRedis();
  const address = await serveDashboard(createInstance({ redis: server.url }));
  await server.stop();
  expect(await get(address)).toMatchObject({ status: 503, body: expect.stringContaining('Redis') });
});

it.each([
  ['concurrency_limit', 'zadd', [1, 'a', 2, 'b'], 4000],
  ['maintenance', 'rpush', ['a', 'b'], 2000],
])('counts the jobs in a few holds of %s, and gives a lower bound for many', async (kind, command, jobs, least) => {
  const hold = (from: number, to: number) => {
    const names = Array.from({ length: to - from }, (_, n) => from + n);
    const commands = names.map((name) => [command, `pillion:held:${kind}:${name}`, ...jobs]);
    return redis.client.pipeline([...commands, ['sadd', `pillion:holds:${kind}`, ...names]]).exec();
  };
  const shown = async () => {
    const { body } = await get(root);
    return [/id="count-held"[^>]*>([^<]*)/, /Held<\/span><strong>([^<]*)/].map((pattern) => pattern.exec(body)![1]!);
  };
  await hold(0, 1500);
  expect(await shown()).toEqual(['3,000', '3,000']);

  await hold(1500, 4000);
  for (const text of await shown()) {
    expect(text).toMatch(/^[\d,]+\+$/);
    const bound = Number(text.replaceAll(/\D/g, ''));
    expect(bound).toBeGreaterThanOrEqual(2000 + least);
    expect(bound).toBeLessThanOrEqual(8000);
  }
  expect(await admin.stats()).toMatchObject({ held: 8000 });
  expect(await admin.holds(1)).toMatchObject({ total: 4000 });
});

it('never rounds a lower bound up', () => {
  expect(atLeast(199_999)).toBe('199K+');
});
