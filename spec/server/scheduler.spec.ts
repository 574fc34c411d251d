import { createInstance, defineWorker, eventually, useRedis } from '../support';

const redis = useRedis();
const start = (options = {}) =>
  createInstance({ redis: redis.url, workers: [defineWorker(() => {})], ...options }).start();
const queueOf = (name, length) =>
  eventually(
    async () => (await redis.client.llen(`queue:${name}`)) === length && redis.client.lrange(`queue:${name}`, 0, -1),
  );

it('runs a scheduled job when it is due, and not before', async () => {
  let ranAt;
  const Worker = defineWorker(() => (ranAt = Date.now()));
  const pillion = createInstance({ redis: redis.url, workers: [Worker] });
  await pillion.start();
  const due = new Date(Date.now() + 300);
  await Worker.via(pillion).performIn(3600);
  await Worker.via(pillion).performAt(due);
  await eventually(() => expect(ranAt).toBeGreaterThanOrEqual(+due));
  expect(await redis.client.zcard('schedule')).toBe(1);
});

it.each([
  ['has none', '{"class":"R","queue":"ruby","args":[{"enqueued_at":1},1.0,[],18446744073709551615]}'],
  ['has it last', '{"class":"R","queue":"ruby","args":[{"enqueued_at":1},1.0,[]],"enqueued_at":1767225600000}'],
  ['has it first', '{"enqueued_at":1767225600.5,"class":"R","queue":"ruby","args":[{"enqueued_at":1},1.0,[]]}'],
])('stamps enqueued_at on a job that %s, and touches nothing else', async (_name, json) => {
  await redis.client.zadd('retry', 1, json);
  await start();
  const [moved] = await queueOf('ruby', 1);
  expect(moved).toContain(/"args":.*\]/.exec(json)[0]);
  expect(moved.match(/enqueued_at/g)).toHaveLength(2);
  expect(JSON.parse(moved).enqueued_at).toBeCloseTo(Date.now() / 1000, -2);
  expect(await redis.client.sismember('queues', 'ruby')).toBe(1);
});

it('moves a large backlog once and in order, with two processes at it', async () => {
  const numbers = Array.from({ length: 20_000 }, (_, n) => n);
  await redis.client.zadd(
    'schedule',
    numbers.flatMap((n) => [n, `{"class":"R","args":[${n}]}`]),
  );
  await Promise.all([start(), start()]);
  expect((await queueOf('default', 20_000)).reverse().map((json) => JSON.parse(json).args[0])).toEqual(numbers);
  expect(await redis.client.exists('schedule')).toBe(0);
});

it('moves scheduled jobs while there is a backlog of retries', async () => {
  const due = (name) => Array.from({ length: 2000 }, (_, n) => [n, `{"class":"${name}","args":[${n}]}`]).flat();
  await redis.client.zadd('retry', due('Retried'));
  await redis.client.zadd('schedule', due('Scheduled'));
  await start();
  const first = (await queueOf('default', 4000)).slice(-200).map((json) => JSON.parse(json).class);
  expect(new Set(first)).toEqual(new Set(['Retried', 'Scheduled']));
});

it('is not held up by an invalid entry or a broken queue, and loses neither', async () => {
  const blocked = '{"class":"R","args":[],"queue":"broken"}';
  await redis.client.set('queue:broken', 'text');
  await redis.client.zadd('schedule', 1, 'null', 2, blocked, 3, '{"class":"R","args":[],"queue":"ruby"}');
  await start();
  await queueOf('ruby', 1);
  await eventually(async () => expect(await redis.client.zcard('dead')).toBe(1));
  expect(await redis.client.zrange('schedule', 0, -1)).toEqual([blocked]);
});

it('can be turned off', async () => {
  let hasRun = false;
  const Worker = defineWorker(() => (hasRun = true));
  const pillion = createInstance({ redis: redis.url, workers: [Worker], scheduler: false });
  await redis.client.zadd('schedule', 1, '{"class":"R","args":[]}');
  await pillion.start();
  await Worker.via(pillion).performAsync();
  await eventually(() => hasRun);
  await pillion.close();
  expect(await redis.client.zcard('schedule')).toBe(1);
});
