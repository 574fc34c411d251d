import * as fc from 'fast-check';
import { useRedis } from '../support';
import { createAdmin, numbers, payload, searchAll } from './support';

const redis = useRedis();
const jids = (jobs: { jid?: string }[]) => jobs.map(({ jid }) => jid);

async function enqueue(entries: string[]) {
  await redis.client.multi().sadd('queues', 'work').lpush('queue:work', entries).exec();
}

describe('listing', () => {
  it('pages through a queue from either end', async () => {
    await enqueue(numbers(60).map((n) => payload(n)));
    const { jobs } = createAdmin(redis);
    const page = await jobs.list('queue:work', { offset: 58, count: 5 });
    expect([jids(page.jobs), page.total]).toEqual([['jid-58', 'jid-59'], 60]);
    expect(jids((await jobs.list('queue:work', { offset: 1, count: 2, reverse: true })).jobs)).toEqual([
      'jid-58',
      'jid-57',
    ]);
    expect((await jobs.list('queue:work', { offset: 99 })).jobs).toEqual([]);
    expect((await jobs.list('queue:work', { offset: 99, reverse: true })).jobs).toEqual([]);
  });

  it('shows arguments and ids as they were written', async () => {
    const args = '[9007199254740993,1.0,{}]';
    const rest = '"meta.organization_id":9007199254740993,"error_class":"Boom","error_backtrace":["a.rb:1"]';
    await redis.client.zadd('retry', 1767225600.5, `{"class":"Adapter","wrapped":"MailJob","args":${args},${rest}}`);
    const { jobs } = createAdmin(redis);
    const [job] = (await jobs.list('retry')).jobs;
    expect(job).toMatchObject({ class: 'MailJob', args, organizationId: '9007199254740993', at: 1767225600500 });
    expect(await jobs.get(job.handle)).toMatchObject({
      backtrace: ['a.rb:1'],
      context: { 'meta.organization_id': '9007199254740993' },
    });
  });

  it.each([
    [
      '[{"job_id":"a","arguments":[9007199254740993,{"n":1,"_aj_ruby2_keywords":["n"]}]}]',
      '[9007199254740993,{"n":1}]',
    ],
    ['["no job data"]', '["no job data"]'],
  ])("shows an Active Job's %s as %s", async (stored, args) => {
    await enqueue([`{"class":"Sidekiq::ActiveJob::Wrapper","wrapped":"MailJob","args":${stored}}`]);
    expect((await createAdmin(redis).jobs.list('queue:work')).jobs).toMatchObject([{ class: 'MailJob', args }]);
  });
});

describe('a handle', () => {
  it('holds while the queue moves under it, and not after its job has left', async () => {
    await enqueue(numbers(9000).map((n) => payload(n)));
    const { jobs } = createAdmin(redis);
    const [{ handle }] = (await jobs.list('queue:work', { offset: 8000, count: 1 })).jobs;
    expect(handle).toMatch(/^[\w-]+$/);
    await redis.client.rpush('queue:work', payload(-1), payload(-2));
    expect((await jobs.get(handle))?.jid).toBe('jid-8000');
    await redis.client.rpop('queue:work', 7000);
    await enqueue([payload(-3)]);
    expect((await jobs.get(handle))?.jid).toBe('jid-8000');
    await redis.client.rpop('queue:work', 1500);
    expect(await jobs.get(handle)).toBeUndefined();
  });

  it('is refused clearly when it is made up', async () => {
    const { jobs } = createAdmin(redis);
    const encoded = fc.string().map((text) => Buffer.from(text).toString('base64url'));
    await fc.assert(
      fc.property(fc.oneof(fc.string(), encoded), (text) => expect(jobs.get(text)).rejects.toThrow('is not a handle')),
      { seed: 6 },
    );
  });
});

describe('searching', () => {
  it.each([
    [{ class: 'Mail::Job' }, ['jid-1', 'jid-2']],
    [{ class: 'Mail' }, []],
    [{ organization: 7 }, ['jid-1', 'jid-3']],
    [{ organization: '7', class: 'HardJob' }, ['jid-3']],
    [{ error: 'timeout: TOO slow' }, ['jid-2']],
    [{ text: '<ÉCOLE> "a"' }, ['jid-4']],
    [{ jid: 'jid-3' }, ['jid-3']],
  ])('filters by %j', async (filter, expected) => {
    await enqueue([
      payload(0, { args: ['Mail::Job', 7, 'jid-3', 'timeout: too slow'] }),
      payload(1, { class: 'Mail::Job', 'meta.organization_id': 7 }),
      payload(2, { wrapped: 'Mail::Job', error_class: 'Timeout', error_message: 'too slow' }),
      payload(3, { 'meta.organization_id': '7' }),
      payload(4, { args: ['<école> "a"'] }).replace('<é', '\\u003c\\u00e9'),
    ]);
    expect(jids(await searchAll(createAdmin(redis), 'all', filter))).toEqual(expected);
  });

  it('goes on from its cursor, with progress, and misses nothing while the queue drains and grows', async () => {
    await enqueue(numbers(12_000).map((n) => payload(n, n % 1000 === 999 ? { class: 'Rare' } : {})));
    const { jobs } = createAdmin(redis);
    const first = await jobs.search('queues', { class: 'Rare' }, { budgetMs: 0 });
    expect(first).toMatchObject({ examined: 4000, total: 12_000 });
    await redis.client.rpop('queue:work', 3000);
    await enqueue([payload(12_000, { class: 'Rare' })]);
    const second = await jobs.search('queues', { class: 'Rare' }, { cursor: first.cursor, budgetMs: 60_000 });
    expect(jids([...first.jobs, ...second.jobs])).toEqual([
      ...numbers(12).map((n) => `jid-${n * 1000 + 999}`),
      'jid-12000',
    ]);
    expect(second).toMatchObject({ cursor: undefined, examined: 12_001, total: 12_001 });
  });

  it('gives each of many jobs with one score once', async () => {
    await redis.client.zadd('schedule', ...numbers(500).flatMap((n) => [4e9, payload(n)]));
    const found = jids(await searchAll(createAdmin(redis), 'scheduled', {}, 33));
    expect([found.length, new Set(found).size]).toEqual([500, 500]);
  });

  it('finds a jid in every kind of place', async () => {
    await enqueue([payload(0)]);
    for (const [n, set] of ['schedule', 'retry', 'dead'].entries()) await redis.client.zadd(set, 4e9, payload(n + 1));
    await redis.client
      .multi()
      .sadd('pillion:holds:maintenance', '7')
      .rpush('pillion:held:maintenance:7', payload(4))
      .sadd('pillion:holds:rate_limit', 'HardJob')
      .zadd('pillion:held:rate_limit:HardJob', 5000, `5000 4 work${payload(5)}`)
      .exec();
    const admin = createAdmin(redis);
    const found = await Promise.all(numbers(7).map((n) => admin.jobs.find(`jid-${n}`)));
    expect(found.map((job) => job?.place)).toEqual([
      'queue:work',
      'scheduled',
      'retry',
      'dead',
      'held:maintenance:7',
      'held:rate_limit:HardJob',
      undefined,
    ]);
    expect(jids(await searchAll(admin, 'all', { organization: 7 }))).toEqual(['jid-4']);
    expect((await admin.holds()).holds).toMatchObject([
      { kind: 'maintenance', organizationId: '7', size: 1 },
      { kind: 'rate_limit', worker: 'HardJob', size: 1, oldestAt: 5 },
    ]);
  });
});
