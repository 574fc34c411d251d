import { once } from 'node:events';
import { createGate, createInstance, eventually, useRedis } from '../support';
import { defineIterable } from './support';

const redis = useRedis();

let seen: unknown[];
beforeEach(() => {
  seen = [];
});

const HOOKS = Object.fromEntries(
  ['onStart', 'onResume', 'onComplete', 'onCancel'].map((hook) => [hook, (...args) => seen.push(`${hook} ${args[0]}`)]),
);

async function begin(Worker, ...args) {
  const pillion = createInstance({ redis: redis.url, workers: [Worker] });
  const jid = await Worker.via(pillion).performAsync(...args);
  const server = await pillion.start();
  return { pillion, jid, server };
}

const savedCursor = (jid: string) => redis.client.hget(`it-${jid}`, 'c');
const ended = (pillion, job_status: string) =>
  eventually(() => pillion.logs.some((line) => line.job_status === job_status));
const stateIsGone = () => eventually(async () => expect(await redis.client.keys('it-*')).toEqual([]));
const onlyEntry = (set: string) => eventually(async () => JSON.parse((await redis.client.zrange(set, 0, -1))[0]));

test("goes through the items with the job's arguments, and leaves nothing behind", async () => {
  const { pillion } = await begin(defineIterable({ ...HOOKS, eachIteration: (...args) => seen.push(args) }), 2, 'a');
  await ended(pillion, 'done');
  expect(seen).toEqual(['onStart 2', [1, 2, 'a'], [2, 2, 'a'], 'onComplete 2']);
  await stateIsGone();
});

test('a retry continues with the item that failed, from an exact copy of the cursor', async () => {
  const Worker = defineIterable(
    {
      ...HOOKS,
      async *iterate(cursor = { id: 2n ** 60n }) {
        while (++cursor.id <= 2n ** 60n + 3n) yield [Number(cursor.id % 8n), cursor];
        seen.push('source ended');
      },
      eachIteration(item) {
        seen.push(item);
        if (item === 2 && this.job.attempt === 1) throw new Error('once');
      },
    },
    { retryIn: () => 0.01 },
  );
  const { pillion } = await begin(Worker, 'x');
  await ended(pillion, 'done');
  expect(seen).toEqual(['onStart x', 1, 2, 'onResume x', 2, 3, 'source ended', 'onComplete x']);
});

test.each([
  [{ retry: 5 }, 'retry', 30],
  [{ retry: 0 }, 'dead', 180],
])('with %j the progress is stored with the job in %s, for %i days', async (options, set, days) => {
  const eachIteration = (item) => item < 3 || Promise.reject(new Error('always'));
  const { pillion, jid } = await begin(defineIterable({ eachIteration }, options), 5);
  await onlyEntry(set);
  expect(await pillion.longJobs.progressOf(jid)).toEqual({
    cursor: 2,
    executions: 1,
    runtimeSeconds: expect.any(Number),
  });
  expect((await redis.client.ttl(`it-${jid}`)) / 86_400).toBeCloseTo(days);
});

test('a job that is discarded leaves no progress', async () => {
  const { pillion } = await begin(
    defineIterable({ eachIteration: () => Promise.reject(new Error('no')) }, { retry: false }),
    1,
  );
  await ended(pillion, 'fail');
  expect(pillion.logs).toContainEqual(expect.objectContaining({ outcome: 'discarded' }));
  await stateIsGone();
});

test('while an item is unfinished, the saved cursor is that of the one before', async () => {
  const gate = createGate();
  const { jid } = await begin(defineIterable({ eachIteration: (item) => item === 3 && gate.opened }), 5);
  await eventually(async () => expect(+(await redis.client.hget(`it-${jid}`, 'rt'))!).toBeGreaterThan(1.5));
  expect(await savedCursor(jid)).toBe('2');
});

test('a worker that is not idempotent saves after every item', async () => {
  const Worker = defineIterable(
    {
      async eachIteration() {
        seen.push(await savedCursor(this.jid));
      },
    },
    { idempotent: false },
  );
  await ended((await begin(Worker, 4)).pillion, 'done');
  expect(seen.slice(1)).toEqual(['1', '2', '3']);
});

test('a timeout fails the job between items, with its progress kept', async () => {
  const Worker = defineIterable({ eachIteration: (item) => (seen[0] = item) }, { timeout: 0.5 });
  const { jid } = await begin(Worker, 1e15);
  expect(await onlyEntry('retry')).toMatchObject({ error_class: 'JobTimeoutError' });
  expect(await savedCursor(jid)).toBe(JSON.stringify(seen[0] ?? null));
});

describe('at a stop', () => {
  test('items that never wait give way, and the source is closed', async () => {
    const Worker = defineIterable({
      *iterate() {
        try {
          for (let item = 1; ; item++) yield [item, item];
        } finally {
          seen[1] = 'closed';
        }
      },
      eachIteration: (item) => (seen[0] = item),
    });
    const { jid, server } = await begin(Worker);
    await eventually(() => seen.length > 0);
    await server.stop();
    expect(seen).toEqual([Number(await savedCursor(jid)), 'closed']);
    expect(JSON.parse((await redis.client.lindex('queue:pillion', 0))!)).not.toHaveProperty('retry_count');
  });

  test.each([
    [
      'an item',
      {
        async eachIteration(this: any, item) {
          if (item === 2) await once((seen.push(item), this.signal), 'abort');
        },
      },
    ],
    [
      'the source',
      {
        async *iterate(this: any) {
          yield [1, 1];
          await once((seen.push(2), this.signal), 'abort');
        },
      },
    ],
  ])('%s that returns early for its signal does not count as finished', async (_, methods) => {
    const { jid, server } = await begin(defineIterable({ ...methods, onComplete: HOOKS.onComplete }), 2);
    await eventually(() => seen.length > 0);
    await server.stop();
    await eventually(async () => expect(await redis.client.llen('queue:pillion')).toBe(1));
    expect([seen, await savedCursor(jid)]).toEqual([[2], '1']);
  });
});

describe('cancelling', () => {
  test('a waiting job runs no item', async () => {
    const Worker = defineIterable({ ...HOOKS, eachIteration: (item) => seen.push(item) });
    const pillion = createInstance({ redis: redis.url, workers: [Worker] });
    await pillion.longJobs.cancel((await Worker.via(pillion).performAsync(3))!);
    await pillion.start();
    await ended(pillion, 'cancelled');
    expect(seen).toEqual(['onCancel 3']);
    await stateIsGone();
  });

  test('from another process stops a running job', async () => {
    const { pillion, jid } = await begin(defineIterable(HOOKS), 1e15);
    await eventually(() => seen.length > 0);
    await createInstance({ redis: redis.url }).longJobs.cancel(jid);
    await ended(pillion, 'cancelled');
    expect(seen).toEqual([`onStart ${1e15}`, `onCancel ${1e15}`]);
    await stateIsGone();
  });

  test('by the job itself makes that item the last', async () => {
    const Worker = defineIterable({
      async eachIteration(item) {
        if (seen.push(item) === 2) await this.job.owner.longJobs.cancel(this.jid);
      },
    });
    await ended((await begin(Worker, 5)).pillion, 'cancelled');
    expect(seen).toEqual([1, 2]);
  });

  test('needs a jid', async () => {
    const { longJobs } = createInstance({ redis: redis.url });
    await expect(longJobs.cancel(null as never)).rejects.toThrow('null is not a jid');
    expect(await longJobs.progressOf('unknown')).toBeUndefined();
  });
});

test.each([
  ['item', 'each value must be a pair. Yield [item, cursor]'],
  [['item', undefined], 'a cursor of undefined would restart the job'],
  [['item', new Date(0)], 'cursor is an instance of Date'],
  [['item', { text: 'x'.repeat(100_000) }], 'a cursor has 100011 characters, and the limit is 100000'],
])('a faulty pair fails the job before its item runs (%#)', async (pair, message) => {
  await begin(defineIterable({ iterate: () => [pair], eachIteration: (item) => seen.push(item) }));
  expect((await onlyEntry('retry')).error_message).toContain(`LongWorker.iterate: ${message}`);
  expect(seen).toEqual([]);
});

test('progress that cannot be read fails the job, which does not start over', async () => {
  const Worker = defineIterable({ eachIteration: (item) => seen.push(item) });
  const pillion = createInstance({ redis: redis.url, workers: [Worker] });
  await redis.client.set(`it-${await Worker.via(pillion).performAsync(1)}`, 'not a hash');
  await pillion.start();
  expect((await onlyEntry('retry')).error_message).toContain('WRONGTYPE');
  expect(seen).toEqual([]);
});

test('gives way to a job that must run alone, and as such a job, frees the process once it has shown progress', async () => {
  const Worker = defineIterable({
    onStart: (_, name) => seen.push(`${name} starts`),
    onResume: (_, name) => seen.push(`${name} resumes`),
    eachIteration: () => new Promise((resolve) => setTimeout(resolve, 20)),
  });
  const { pillion, jid } = await begin(Worker, 1e9, 'plain');
  await eventually(async () => Number(await savedCursor(jid)) > 0);
  await pillion.push({ class: 'LongWorker', args: [1e9, 'suspect'], pillion_crashes: 2 });
  await eventually(() => expect(seen).toHaveLength(4));
  expect(seen.slice(0, 2)).toEqual(['plain starts', 'suspect starts']);
  expect(seen.slice(2)).toEqual(expect.arrayContaining(['plain resumes', 'suspect resumes']));
});
