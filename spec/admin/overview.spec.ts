import { eventually, onCleanup, usePostgres, useRedis } from '../support';
import { createGate, defineWorker } from '../support/instance';
import { createAdmin, payload } from './support';

const redis = useRedis();

async function listRubyProcess(info: object | string) {
  const json = typeof info === 'string' ? info : JSON.stringify(info);
  await redis.client.multi().sadd('processes', 'ruby:1:a').hset('ruby:1:a', 'info', json).exec();
}

it('gives sizes, and latencies from seconds and from milliseconds', async () => {
  await redis.client
    .multi()
    .sadd('queues', 'old', 'new')
    .lpush('queue:old', payload(1, { enqueued_at: Date.now() / 1000 - 3600 }), payload(2))
    .lpush('queue:new', payload(3, { args: ['x'.repeat(2e6)], enqueued_at: Date.now() - 7_200_000 }))
    .exec();
  const queues = await createAdmin(redis).queues.list();
  expect(queues.map(({ name, size, latency }) => [name, size, Math.round(latency / 3600)])).toEqual([
    ['new', 1, 2],
    ['old', 2, 1],
  ]);
});

it.each([1, 7, 5000])('gives the latency of the job behind %d that limits released', async (count) => {
  const aged = (hours: number, fields = {}) => payload(0, { enqueued_at: Date.now() - hours * 3_600_000, ...fields });
  const ticket = { pillion_limit: 'HardJob', pillion_waiting_since: 1 };
  const released = Array<string>(count).fill(aged(0, ticket));
  await redis.client
    .multi()
    .sadd('queues', 'mixed', 'released')
    .lpush('queue:mixed', ...released, aged(3), ...Array<string>(3000).fill(aged(1)))
    .lpush('queue:released', ...released, aged(2, ticket))
    .exec();
  expect((await createAdmin(redis).queues.list()).map(({ latency }) => Math.round(latency / 3600))).toEqual([3, 2]);
});

it('shows a process, its jobs and its workers to an instance that has not loaded them', async () => {
  const gate = createGate();
  const perform = (n: number) => (n === 1 ? Promise.reject(new Error('no')) : n === 2 && gate.opened);
  const options = { name: 'HardJob', queue: 'work', urgency: 'high', retryIn: () => 600 } as const;
  await createAdmin(redis, { workers: [defineWorker(perform, options)] }).pillion.start();
  const waited = (n: number, ms: number) => payload(n, { enqueued_at: Date.now() - ms });
  await redis.client.lpush('queue:work', waited(0, 600_000), waited(1, -600_000), waited(2, 0));

  const admin = createAdmin(redis);
  await eventually(async () =>
    expect(await admin.stats()).toMatchObject({ processed: 2, failed: 1, retry: 1, busy: 1 }),
  );
  const [process] = await admin.processes.list();
  expect(process).toMatchObject({ runtime: 'pillion', queues: ['work'], embedded: true });
  expect(await admin.processes.running()).toMatchObject([{ jid: 'jid-2', args: '[2]', process: process.identity }]);
  await expect(admin.processes.stop(process.identity)).rejects.toThrow('takes no signals');
  const [worker] = await admin.workers();
  expect(worker).toMatchObject({
    queue: 'work',
    urgency: 'high',
    processed: 2,
    failed: 1,
    late: 1,
    targetMs: 10_000,
    options: { retryIn: '(function)' },
  });
  expect(Math.round(worker.waitMs / 60_000)).toBe(5);
  for (const periods of [await admin.history(2), await admin.throughput(5), await admin.throughput(5, 'HardJob')]) {
    expect(periods.reduce((total, { processed }) => total + processed, 0)).toBe(2);
  }
  gate.open();
});

it('pauses and resumes a queue', async () => {
  const ran: string[] = [];
  const Worker = defineWorker((queue) => void ran.push(queue));
  const admin = createAdmin(redis, { workers: [Worker], queues: ['first', 'second'] });
  await admin.pillion.start();
  expect([await admin.queues.pause('first'), await admin.queues.pause('first')]).toEqual([true, false]);
  for (const queue of ['first', 'second']) await Worker.via(admin.pillion).set({ queue }).performAsync(queue);
  await eventually(() => ran.length > 0);
  expect((await admin.queues.list())[0]).toMatchObject({ name: 'first', size: 1, paused: true });
  await admin.queues.resume('first');
  await eventually(() => expect(ran).toEqual(['second', 'first']));
});

it.each(['null', '{"queues":7,"capsules":{"a":null},"labels":{}}', '{'])(
  'lists a process whose info is %s',
  async (info) => {
    await listRubyProcess(info);
    await redis.client.hset('ruby:1:a:work', 'a', 'null');
    const { processes } = createAdmin(redis);
    expect(await processes.list()).toMatchObject([{ runtime: 'ruby', queues: [] }]);
    expect(await processes.running()).toHaveLength(1);
  },
);

describe('diagnose', () => {
  const postgres = usePostgres();
  const faults = async (options = {}) =>
    (await createAdmin(redis, options).diagnose())
      .filter(({ status }) => status !== 'ok')
      .map(({ check, status }) => `${check} ${status}`);

  it('finds nothing wrong with an empty Redis', async () => {
    expect(await faults()).toEqual([]);
  });

  it('finds eviction, old versions, wrong types, namespaces, and unserved and shared queues', async () => {
    await createAdmin(redis, { workers: [], queues: ['shared'] }).pillion.start();
    await listRubyProcess({ version: '5.2.9', queues: ['shared'] });
    await redis.client
      .multi()
      .sadd('queues', 'lost', 'odd')
      .lpush('queue:lost', payload(1))
      .set('queue:odd', 1)
      .sadd('app:queues', 'a')
      .exec();
    await redis.client.config('SET', 'maxmemory-policy', 'allkeys-lru');
    const found = await faults();
    await redis.client.config('SET', 'maxmemory-policy', 'noeviction');
    expect(found).toEqual([
      'versions warning',
      'eviction problem',
      'keys problem',
      'namespaces warning',
      'queues problem',
      'queues problem',
    ]);
  });

  it('warns exactly where scripts write in spite of min-replicas-to-write', async () => {
    await redis.client.config('SET', 'min-replicas-to-write', '1');
    onCleanup(() => redis.client.config('SET', 'min-replicas-to-write', '0'));
    const [reply] = await Promise.allSettled([redis.client.eval("return redis.call('DEL', 'nothing')", 0)]);
    expect(await faults()).toEqual(reply.status === 'fulfilled' ? ['redis warning'] : []);
  });

  it('checks the schema', async () => {
    const options = { database: { url: postgres.url }, organizations: true };
    expect(await faults(options)).toEqual(['schema problem']);
    await postgres.client.query('CREATE TABLE organizations (id bigint PRIMARY KEY, state integer)');
    expect(await faults(options)).toEqual(['schema warning']);
    await postgres.client.query('CREATE INDEX ON organizations (state)');
    expect(await faults(options)).toEqual([]);
    expect(await faults({ organizations: true })).toEqual(['postgres problem']);
  });
});
