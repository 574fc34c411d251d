import { QueueManager } from '../../src/middleware/organization-maintenance-mode/queue-manager';
import { eventually, useRedis } from '../support';
import { defineWorker } from '../support/instance';
import { createAdmin, numbers, payload, searchAll } from './support';

const redis = useRedis();
const queued = async (name = 'work') => (await redis.client.lrange(`queue:${name}`, 0, -1)).reverse();
const members = (key: string) => redis.client.zrange(key, '0', '-1');
const enqueue = (entries: (string | Buffer)[]) =>
  redis.client.multi().sadd('queues', 'work').lpush('queue:work', entries).exec();
const done = (changed: number) => ({ changed, gone: 0, refused: [] });

describe('one job', () => {
  const START = '{"class":"HardJob","args":[9007199254740993,1.0,{"retry_count":5}],"queue":"work","jid":"a","x":[]';

  it.each([
    ['retry', 2],
    ['runNow', 3],
  ])('%s enqueues it once, with its other bytes', async (action, count) => {
    await redis.client.zadd('retry', 4e9, `${START},"retry_count":3}`);
    const { jobs } = createAdmin(redis);
    const [{ handle }] = (await jobs.list('retry')).jobs;
    const outcomes = await Promise.all([jobs[action](handle), jobs[action](handle)]);
    expect(outcomes.map(({ changed }) => changed).sort((a, b) => a - b)).toEqual([0, 1]);
    expect((await queued()).map((json) => json.replace(/\d+\.\d+}$/, 'NOW}'))).toEqual([
      `${START},"retry_count":${count},"enqueued_at":NOW}`,
    ]);
    expect(await members('retry')).toEqual([]);
  });

  it('is killed from the middle of a queue', async () => {
    await enqueue([payload(0), `${START}}`, payload(2)]);
    const { jobs } = createAdmin(redis);
    expect(await jobs.kill((await jobs.find('a')).handle)).toEqual(done(1));
    expect([await queued(), await members('dead')]).toEqual([[payload(0), payload(2)], [`${START}}`]]);
  });

  it('stays where it is when its queue cannot be written to', async () => {
    await redis.client
      .multi()
      .set('queue:work', 'text')
      .sadd('queues', 'work')
      .zadd('dead', 1, payload(1), 2, payload(2, { queue: 'fine' }))
      .exec();
    const outcome = await createAdmin(redis).jobs.retry({ in: 'all', filter: { class: 'HardJob' } });
    expect(outcome).toMatchObject({
      changed: 1,
      refused: [{ reason: expect.stringContaining('WRONGTYPE'), count: 1 }],
    });
    expect(await members('dead')).toEqual([payload(1)]);
  });

  it.each(['delete', 'kill', 'move'])('has its cookie freed by %s', async (action) => {
    const admin = createAdmin(redis);
    const Unique = defineWorker(() => {}, { deduplicate: 'until_executed' }).via(admin.pillion);
    await Unique.performAsync(1);
    expect(await Unique.performAsync(1)).toBeNull();
    await (action === 'move' ? admin.jobs.move({ in: 'queues' }, 'other') : admin.jobs[action]({ in: 'queues' }));
    expect(await Unique.performAsync(1)).not.toBeNull();
  });
});

describe('in bulk', () => {
  it('deletes only the matches, and counts the same in a dry run', async () => {
    const entries = numbers(3000).map((n) => payload(n, n % 3 === 0 ? { class: 'Doomed' } : {}));
    await enqueue(entries);
    await redis.client.zadd('schedule', ...entries.flatMap((entry) => [4e9, entry]));
    const { jobs } = createAdmin(redis);
    const selection = { in: 'all', filter: { class: 'Doomed' } } as const;
    expect(await jobs.delete(selection, { dryRun: true })).toEqual(done(2000));
    expect(await jobs.size('all')).toBe(6000);
    expect(await jobs.delete(selection)).toEqual(done(2000));
    const kept = entries.filter((_, n) => n % 3 !== 0);
    expect([await queued(), await members('schedule')]).toEqual([kept, kept.toSorted()]);
  });

  it.each([{ klass: 'X' }, { class: '' }, { text: null }, null])('refuses the filter %j', async (filter) => {
    await enqueue([payload(1)]);
    await expect(createAdmin(redis).jobs.delete({ in: 'all', filter })).rejects.toThrow(/filter/);
    expect(await queued()).toHaveLength(1);
  });

  it.each([
    ['retry', ['jid-1', 'jid-2'], 'scheduled'],
    ['runNow', ['jid-2', 'jid-3'], 'dead'],
  ] as const)('%s everywhere enqueues %j, and leaves the %s job alone', async (action, jids, untouched) => {
    await redis.client
      .multi()
      .zadd('dead', 1, payload(1))
      .zadd('retry', 4e9, payload(2))
      .zadd('schedule', 4e9, payload(3))
      .exec();
    const { jobs } = createAdmin(redis);
    expect(await jobs[action]({ in: 'all' })).toMatchObject({ changed: 2, refused: [{ count: 1 }] });
    expect((await queued()).map((json) => JSON.parse(json).jid)).toEqual(jids);
    expect(await jobs.size(untouched)).toBe(1);
  });

  it('stops at a signal', async () => {
    await enqueue(numbers(1000).map((n) => payload(n)));
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort() };
    expect(await createAdmin(redis).jobs.delete({ in: 'queues' }, options)).toEqual(done(250));
    expect(await queued()).toHaveLength(750);
  });

  it('neither loses nor doubles a job beside a live process and a second operator', async () => {
    const ran: number[] = [];
    const workers = [defineWorker((n) => void ran.push(n), { name: 'HardJob', queue: 'work' })];
    const admin = createAdmin(redis, { workers, logJobs: false });
    await enqueue(numbers(10_000).map((n) => payload(n, n % 2 ? { 'meta.organization_id': 7 } : {})));
    await admin.pillion.start();
    const selection = { in: 'queue:work', filter: { organization: 7 } } as const;
    const [one, other] = await Promise.all(
      [admin, createAdmin(redis)].map(({ jobs }) => jobs.move(selection, 'aside')),
    );
    await eventually(() => ran.length + one.changed + other.changed >= 10_000);
    const moved = (await queued('aside')).map((json) => JSON.parse(json).args[0]);
    expect(moved).toHaveLength(one.changed + other.changed);
    expect([...ran, ...moved].sort((a, b) => a - b)).toEqual(numbers(10_000));
  });

  it('retries each job once, though they die again meanwhile', async () => {
    let runs = 0;
    const fail = () => Promise.reject(new Error(`run ${++runs}`));
    const admin = createAdmin(redis, { workers: [defineWorker(fail, { name: 'HardJob', queue: 'work' })] });
    await redis.client.zadd(
      'dead',
      ...numbers(1500).flatMap((n) => [Date.now() / 1000 - 60, payload(n, { retry: 0 })]),
    );
    await admin.pillion.start();
    expect(await admin.jobs.retry({ in: 'dead' })).toEqual(done(1500));
    await eventually(async () => (await admin.jobs.size('dead')) === 1500);
    expect(runs).toBe(1500);
  });

  it.each(['runNow', 'kill', 'delete'])('%s leaves alone the jobs that are created while it works', async (action) => {
    const created = (n: number) => payload(n, { created_at: Date.now() / 1000 });
    await redis.client.zadd('schedule', ...numbers(600).flatMap((n) => [4e9, created(n)]));
    const { jobs, pillion } = createAdmin(redis);
    let newcomer;
    function onProgress() {
      if (newcomer) return;
      // It must be a later millisecond. On the same connection, the job is there before the next batch is read.
      for (const until = Date.now() + 2; Date.now() < until;);
      newcomer = created(600);
      void pillion.redis.run((client) => client.zadd('schedule', 5e9, newcomer));
    }
    expect(await jobs[action]({ in: 'scheduled' }, { onProgress })).toEqual(done(600));
    expect(await members('schedule')).toEqual([newcomer]);
  });

  it('keeps the move of a buffered job that a drain has already read', async () => {
    const entries = [payload(0), payload(1, { class: 'Leaving' }), payload(2)];
    await redis.client.multi().sadd('pillion:holds:maintenance', 7).rpush('pillion:held:maintenance:7', entries).exec();
    const { jobs, pillion } = createAdmin(redis);
    const beforeCommit = jest
      .fn(async () => {})
      .mockImplementationOnce(async () => {
        expect(await jobs.move({ in: 'held', filter: { class: 'Leaving' } }, 'ruby')).toEqual(done(1));
      });
    const drain = new QueueManager(pillion, {
      run: (commands) => pillion.redis.run(commands),
      script: (...call) => beforeCommit().then(() => pillion.redis.script(...call)),
    });
    while ((await drain.resumeBatch('7')).hasMore);
    const jids = async (queue) => (await queued(queue)).map((json) => JSON.parse(json).jid);
    expect([await jids('work'), await jids('ruby')]).toEqual([['jid-0', 'jid-2'], ['jid-1']]);
  });

  it('moves queued, scheduled, retrying and held jobs, and keeps their order and times', async () => {
    await enqueue([payload(0), payload(9, { class: 'Other' }), payload(1)]);
    await redis.client
      .multi()
      .zadd('schedule', 4e9, payload(2))
      .zadd('retry', 4e9 + 0.25, payload(3, { retry_queue: 'work' }))
      .zadd('dead', 1, payload(8))
      .sadd('pillion:holds:maintenance', '7')
      .rpush('pillion:held:maintenance:7', payload(4), payload(5))
      .sadd('pillion:holds:rate_limit', 'HardJob')
      .zadd('pillion:held:rate_limit:HardJob', 1767225600000001, `1767225600000001 4 work${payload(6)}`)
      .exec();
    const { jobs } = createAdmin(redis);
    const selection = { in: 'waiting', filter: { class: 'HardJob' } } as const;
    expect(await jobs.move(selection, 'ruby')).toEqual(done(7));
    const moved = (n: number) => payload(n, { queue: 'ruby' });
    expect(await queued('ruby')).toEqual([moved(0), moved(1)]);
    expect(await redis.client.zscore('retry', moved(3))).toBe('4000000000.25');
    expect([await members('schedule'), await members('dead')]).toEqual([[moved(2)], [payload(8)]]);
    expect(await redis.client.lrange('pillion:held:maintenance:7', 0, -1)).toEqual([moved(4), moved(5)]);
    expect(await members('pillion:held:rate_limit:HardJob')).toEqual([`1767225600000001 4 ruby${moved(6)}`]);
    expect(await jobs.move(selection, 'ruby')).toEqual(done(0));

    expect((await jobs.runNow({ in: 'held' })).refused).toMatchObject([{ count: 3 }]);
    expect(await jobs.delete({ in: 'held' })).toEqual(done(3));
    expect(await redis.client.keys('pillion:*')).toEqual([]);
  });
});

describe('entries that are not proper jobs', () => {
  const ODD = [
    Buffer.from([0xff, 0xfe, 0]),
    Buffer.from(payload(1, { args: ['é'] }), 'latin1'),
    '',
    'null',
    '[]',
    '{"class":"HardJob"}',
    '{"class":7,"args":{},"jid":[],"queue":{},"enqueued_at":"x","retry_count":"1","error_class":{},"error_backtrace":7}',
    '{"class":"HardJob","args":[],"jid":1,"queue":7,"enqueued_at":1e999,"failed_at":-8e15,"meta.user":{"toString":1}}',
    '{"__proto__":{"class":"HardJob","args":[]},"id":12345678901234567890}',
    '{"class":"HardJob","args":["\\ud800"],"compressed":true,"error_backtrace":"AAAA"}',
    `{"class":"HardJob","args":${'['.repeat(100_000)}${']'.repeat(100_000)}}`,
  ];

  async function fill(entries: (string | Buffer)[]) {
    await enqueue(entries);
    await redis.client.zadd('retry', ...entries.flatMap((entry, n) => [n === 0 ? 'inf' : 4e9, entry]));
    return createAdmin(redis);
  }

  it.each([
    ['odd ones', ODD],
    ['one of 50 MB', [payload(1, { args: ['x'.repeat(50e6)], id: 1234567890123456 })]],
  ])('lists, searches, shows and deletes %s', async (_, entries) => {
    const admin = await fill(entries);
    expect(await admin.stats()).toMatchObject({ enqueued: entries.length, retry: entries.length });
    expect(await searchAll(admin, 'all', { text: 'nowhere' })).toEqual([]);
    const listed = await searchAll(admin, 'all', {});
    expect(JSON.stringify(listed).length).toBeLessThan(20_000);
    for (const { handle, bytes } of listed) expect(await admin.jobs.get(handle)).toMatchObject({ bytes });
    expect(await admin.jobs.delete(listed.map(({ handle }) => handle))).toEqual(done(entries.length * 2));
    expect(await admin.jobs.size('all')).toBe(0);
  });

  it('leaves them alone in a retry, and wraps them when they are killed', async () => {
    const { jobs } = await fill(ODD);
    expect((await jobs.retry({ in: 'retry' })).changed).toBe(1);
    expect(await jobs.kill({ in: 'waiting' })).toEqual(done(ODD.length * 2));
    const classes = (await members('dead')).map((json) => JSON.parse(json).class);
    // One is a job that Ruby can read, once the retry has replaced its enqueued_at of 1e999.
    expect(classes.filter((name) => name === 'Pillion::InvalidEntry')).toHaveLength(ODD.length * 2 - 1);
    expect(classes).toHaveLength(ODD.length * 2);
  });
});
