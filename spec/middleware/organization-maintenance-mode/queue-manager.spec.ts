import { QueueManager } from '../../../src/middleware/organization-maintenance-mode/queue-manager';
import { defineWorker, eventually, startProxy } from '../../support';
import { BUFFER_INDEX, bufferKey, MAINTENANCE, payloadOf, useOrganizations } from '../../support/organizations';

const { redis, instance, serve, setState, fillBuffer, buffered, queued } = useOrganizations();

const LEASE = 'pillion:maintenance:lease:7';
const DROPPED = 'pillion:maintenance:dropped:7';
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, n) => from + n);
const jobs = (from: number, to: number) => range(from, to).map((n) => payloadOf(n));
const numbersOf = (entries: string[]) => entries.map((entry) => JSON.parse(entry).args[0]);

async function drain(manager: QueueManager) {
  while ((await manager.resumeBatch('7')).hasMore);
}

/** A manager that does `action` between reading a batch and committing it. */
function interruptedManager(action: () => Promise<unknown>) {
  const pillion = instance();
  const run = pillion.redis.run.bind(pillion.redis);
  let calls = 0;
  jest.spyOn(pillion.redis, 'run').mockImplementation(async (commands) => {
    if (++calls === 2) await action();
    return run(commands);
  });
  return new QueueManager(pillion);
}

test('jobs leave in order, in batches of 1,000, and nothing is left behind', async () => {
  await fillBuffer(7, jobs(0, 2500));
  const manager = new QueueManager(instance({ logger: undefined, logLevel: 'silent' }));

  expect(await manager.resumeBatch('7')).toEqual({ moved: 1000, hasMore: true });
  expect(await manager.resumeBatch('7')).toEqual({ moved: 1000, hasMore: true });
  expect(await manager.resumeBatch('7')).toEqual({ moved: 500, hasMore: false });
  expect(numbersOf(await queued())).toEqual(range(0, 2500));
  expect(await redis.client.keys('pillion:*')).toEqual([]);
});

test('with job logs off, a batch is logged in one line, and every job is still counted', async () => {
  await fillBuffer(7, jobs(0, 3));
  const pillion = instance({ logJobs: false });
  await drain(new QueueManager(pillion));

  expect(pillion.logged('resumed')).toMatchObject([{ gl_organization_id: 7, jobs: 3 }]);
  expect(await pillion.metrics.registry.metrics()).toContain('{worker="SpecWorker",action="resumed"} 3');
});

test('a batch of large jobs ends at about a megabyte', async () => {
  await fillBuffer(
    7,
    range(0, 60).map((n) => payloadOf(n, { padding: 'x'.repeat(100_000) })),
  );
  const { moved } = await new QueueManager(instance()).resumeBatch('7');
  expect(moved).toBeLessThan(30);
});

test('jobs of several workers return to their own queues, each in order, known here or not', async () => {
  const queues = ['a', 'b', 'c'];
  await fillBuffer(
    7,
    range(0, 9).map((n) => payloadOf(n, { class: `Worker${n % 2}`, queue: queues[n % 3] })),
  );
  await drain(new QueueManager(instance()));

  expect((await Promise.all(queues.map((queue) => queued(queue)))).map(numbersOf)).toEqual([
    [0, 3, 6],
    [1, 4, 7],
    [2, 5, 8],
  ]);
  expect((await redis.client.smembers('queues')).sort()).toEqual(queues);
});

const ENDINGS = ['}', '}\n', ',"enqueued_at":1700000000.5}'];

test.each(ENDINGS)(
  'Resume keeps every field byte for byte, and adds the flag and a new enqueued_at: %j',
  async (ending) => {
    const fields =
      '"class":"SpecWorker","queue":"pillion","args":[9223372036854775807,1.0,[],{"enqueued_at":1}],"jid":"abc",' +
      '"meta.user":"ada","correlation_id":"c1","wal_locations":{"main":"0/16B3748"},"compressed":true,' +
      '"original_job_size_bytes":123456,"retry_count":3,"created_at":1700000000.5,"unknown":{"é":[]}';
    await fillBuffer(7, [`{${fields}${ending}`]);
    await drain(new QueueManager(instance()));

    const [entry] = await queued();
    expect(entry.slice(1, fields.length + 1)).toBe(fields);
    expect(entry.slice(fields.length + 1)).toMatch(
      /^,"enqueued_at":\d+\.\d+,"organization_maintenance_mode_resume":true}$/,
    );
    expect(JSON.parse(entry).enqueued_at).toBeGreaterThan(Date.now() / 1000 - 60);
  },
);

test('no other client middleware can restamp or cancel a resumed job', async () => {
  const pillion = instance();
  const cancel = jest.fn();
  pillion.clientMiddleware.prepend({ name: 'Cancel', call: cancel });
  await fillBuffer(7, jobs(0, 2));
  await drain(new QueueManager(pillion));

  expect(numbersOf(await queued())).toEqual([0, 1]);
  expect(cancel).not.toHaveBeenCalled();
});

test('entries that cannot be parsed go to dead and are reported, and the rest go on', async () => {
  const pillion = instance();
  const garbage = ['{"class":', 'null', '', '{"class":"A"}', Buffer.from([0xff, 0xfe])];
  await fillBuffer(7, [payloadOf(0), ...garbage, payloadOf(1), Buffer.from([0xfd])]);
  await drain(new QueueManager(pillion));

  expect(numbersOf(await queued())).toEqual([0, 1]);
  expect(numbersOf(await redis.client.zrange('dead', '0', '-1'))).toEqual([...garbage.slice(0, 4), '//4=', '/Q==']);
  expect(pillion.errors).toHaveLength(6);
  expect(pillion.errors[0].message).toBe(
    'The entry is not valid JSON, so it was moved from the buffer of organization 7 to dead',
  );
});

test('jobs whose queue cannot be written to stay buffered, and hold up no other', async () => {
  await redis.client.set('queue:broken', 'not a list');
  await fillBuffer(7, [payloadOf(0, { queue: 'broken' }), payloadOf(1)]);
  const manager = new QueueManager(instance());

  await expect(drain(manager)).rejects.toThrow('Cannot release held jobs to the queue broken');
  expect(numbersOf(await queued())).toEqual([1]);
  expect(await redis.client.ttl(bufferKey(7))).toBeGreaterThan(0);
  await redis.client.del('queue:broken');
  await drain(manager);
  expect(numbersOf(await queued('broken'))).toEqual([0]);
});

describe('the lease', () => {
  test('keeps a second manager out until it is given up', async () => {
    await fillBuffer(7, jobs(0, 10));
    const [first, second] = [new QueueManager(instance()), new QueueManager(instance())];
    await first.resumeBatch('7', { size: 3 });

    await second.unlock('7');
    expect(await second.resumeBatch('7')).toEqual({ moved: 0, hasMore: false });
    await first.unlock('7');
    expect(await second.resumeBatch('7')).toEqual({ moved: 7, hasMore: false });
  });

  test('that expires in mid-batch doubles no job', async () => {
    await fillBuffer(7, jobs(0, 10));
    const slow = interruptedManager(async () => {
      await eventually(async () => (await redis.client.exists(LEASE)) === 0);
      await new QueueManager(instance()).resumeBatch('7', { size: 4 });
    });

    expect((await slow.resumeBatch('7', { leaseMs: 20 })).moved).toBe(0);
    expect(numbersOf(await queued())).toEqual(range(0, 4));
    expect(numbersOf(await buffered(7, 6))).toEqual(range(4, 10));
  });

  test('of a manager that died in mid-batch runs out, and no job is lost', async () => {
    await fillBuffer(7, jobs(0, 10));
    const dying = interruptedManager(() => Promise.reject(new Error('crash')));
    await expect(dying.resumeBatch('7', { leaseMs: 100 })).rejects.toThrow('crash');

    const next = new QueueManager(instance());
    await eventually(async () => (await next.resumeBatch('7')).moved > 0);
    expect(numbersOf(await queued())).toEqual(range(0, 10));
  });
});

test('a commit whose reply is lost is not made twice', async () => {
  const proxy = await startProxy(redis.port);
  const manager = new QueueManager(instance({ redis: proxy.url }));
  await fillBuffer(7, jobs(0, 10));
  await manager.resumeBatch('7', { size: 2 });
  void proxy.swallowReply((request) => request.includes('commit'));

  await expect(manager.resumeBatch('7', { size: 3 })).rejects.toThrow('lost before it replied');
  await drain(manager);
  expect(numbersOf(await queued())).toEqual(range(0, 10));
});

test('a job that is buffered during the last batch is not stranded', async () => {
  await fillBuffer(7, jobs(0, 2));
  const manager = interruptedManager(() => fillBuffer(7, jobs(2, 3)));

  expect(await manager.resumeBatch('7')).toEqual({ moved: 2, hasMore: true });
  expect(await redis.client.smembers(BUFFER_INDEX)).toEqual(['7']);
  await drain(manager);
  expect(numbersOf(await queued())).toEqual([0, 1, 2]);
});

test('a job that is deleted in mid-batch stays deleted, and takes no other with it', async () => {
  await fillBuffer(7, jobs(0, 5));
  const manager = interruptedManager(() => redis.client.lrem(bufferKey(7), 1, payloadOf(1)));
  await manager.resumeBatch('7', { size: 3 });
  await drain(manager);
  expect(numbersOf(await queued())).toEqual([0, 2, 3, 4]);
});

test('a dropped job absorbs no duplicate, even once the organization has a buffer again', async () => {
  const Worker = defineWorker(() => {}, { deduplicate: 'until_executing' });
  const pillion = instance({ workers: [Worker] });
  await setState(7, MAINTENANCE);
  await serve(pillion);
  await pillion.enqueue(7, 'dropped', Worker);
  await buffered(7, 1);
  await new QueueManager(pillion).drop('7');
  await pillion.enqueue(7, 'another', Worker);
  await buffered(7, 1);

  expect(await pillion.enqueue(7, 'dropped', Worker)).not.toBeNull();
  await buffered(7, 2);
});

test('dropped jobs are kept for 7 days, and are restored ahead of newer ones', async () => {
  const manager = new QueueManager(instance());
  await fillBuffer(7, jobs(0, 1200));
  expect(await manager.drop('7')).toBe(1200);
  await fillBuffer(7, jobs(1200, 2400));
  expect(await manager.drop('7')).toBe(1200);
  expect(await redis.client.ttl(DROPPED)).toBeCloseTo(7 * 24 * 3600, -3);
  expect(await redis.client.exists(BUFFER_INDEX)).toBe(0);

  await fillBuffer(7, jobs(2400, 2410));
  expect(await manager.restore('7')).toBe(2400);
  expect(numbersOf(await buffered(7, 2410))).toEqual(range(0, 2410));
  expect(await redis.client.ttl(bufferKey(7))).toBeCloseTo(30 * 24 * 3600, -3);
  expect(await redis.client.keys('pillion:maintenance:*')).toEqual([]);
});
