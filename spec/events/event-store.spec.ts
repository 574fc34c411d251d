import { Current, EnqueueError, remoteWorker, type Wiring, withContext } from 'pillion';
import { createInstance, defineWorker, eventually, freePort, useRedis } from '../support';
import { created, Created, defineSubscriber, Deleted } from './support';

const redis = useRedis();
const NAME = 'Projects::ProjectCreatedEvent';

let handled: any[];
beforeEach(() => {
  handled = [];
});

const First = defineSubscriber('First', (event) => handled.push(event));
const Second = defineSubscriber('Second', () => {});

function wired(wire: (store: Wiring) => void, options = {}) {
  const pillion = createInstance({ redis: redis.url, workers: [First], ...options });
  pillion.eventStore.configure(wire);
  return pillion;
}

const queued = async (queue = 'pillion') =>
  (await redis.client.lrange(`queue:${queue}`, 0, -1)).toReversed().map((json) => JSON.parse(json));
const inSet = async (key: string) => (await redis.client.zrange(key, 0, -1)).map((json) => JSON.parse(json));
const many = (length: number) => Array.from({ length }, (_, id) => created(id));

describe('publish', () => {
  test("makes a job for each subscriber of exactly that class, in GitLab's shape and one context", async () => {
    const { eventStore } = wired((store) => {
      store.subscribe(First, { to: [Created, Deleted] });
      store.subscribe(Second, { to: Deleted });
      store.subscribe(remoteWorker('Ruby::Subscriber').set({ queue: 'ruby' }), { to: Created });
    });
    await eventStore.publish(created(1));

    const jobs = [...(await queued()), ...(await queued('ruby'))];
    expect(jobs).toMatchObject([
      { class: 'First', args: [NAME, { project_id: 1 }] },
      { class: 'Ruby::Subscriber', args: [NAME, { project_id: 1 }], correlation_id: jobs[0].correlation_id },
    ]);
  });

  test('asks `if`, also an async one, and keeps to `delay`', async () => {
    const { eventStore } = wired((store) => {
      store.subscribe(First, { to: Created, if: async ({ data }) => data.project_id === 2 });
      store.subscribe(Second, { to: Created, if: ({ data }) => data.project_id === 1, delay: 600 });
    });
    await Promise.all([eventStore.publish(created(1)), eventStore.publish(created(2))]);

    expect(await queued()).toMatchObject([{ class: 'First', args: [NAME, { project_id: 2 }] }]);
    const [job, score, ...others] = await redis.client.zrange('schedule', 0, -1, 'WITHSCORES');
    expect([JSON.parse(job).args[1], others]).toEqual([{ project_id: 1 }, []]);
    expect(+score - JSON.parse(job).created_at).toBeCloseTo(600, -1);
  });

  test('reports a faulty `if`, and serves the other subscribers', async () => {
    const pillion = wired((store) => {
      store.subscribe(First, { to: Created, if: ({ data }) => data.missing.field });
      store.subscribe(Second, { to: Created });
    });
    pillion.onError((error) => handled.push((error as Error).message));
    await pillion.eventStore.publish(created(1));
    expect(handled).toEqual([expect.stringContaining(`First did not get ${NAME}: its "if" failed`)]);
    expect(await queued()).toMatchObject([{ class: 'Second' }]);
  });

  test('rejects if a job was not enqueued, once the others are', async () => {
    const pillion = wired((store) => [First, Second].forEach((each) => store.subscribe(each, { to: Created })));
    pillion.clientMiddleware.add((job, next) =>
      job.worker.name === 'First' ? Promise.reject(new Error('no')) : next(),
    );
    await expect(pillion.eventStore.publish(created(1))).rejects.toThrow('no');
    expect(await queued()).toMatchObject([{ class: 'Second' }]);
  });

  test('rejects when Redis is down', async () => {
    const down = { redis: `redis://127.0.0.1:${await freePort()}` };
    const { eventStore } = wired((store) => store.subscribe(First, { to: Created }), down);
    await expect(eventStore.publish(created(1))).rejects.toThrow(EnqueueError);
  });

  test('enqueues nothing of what is not an event, mixes classes, or would not survive JSON', async () => {
    const { eventStore } = wired((store) => store.subscribe(First, { to: Created, groupSize: 1 }));
    const lossy = new Created({ project_id: 2, tags: new Set() });
    await expect(eventStore.publish(Created as never)).rejects.toThrow('takes events, as made by new');
    await expect(eventStore.publishGroup(created(1) as never)).rejects.toThrow('takes a list of events');
    await expect(eventStore.publishGroup([created(1), new Deleted({ project_id: 1 })])).rejects.toThrow('one class');
    await expect(eventStore.publishGroup([created(1), lossy])).rejects.toThrow('data.tags is an instance of Set');
    await eventStore.publishGroup([]);
    expect(await queued()).toEqual([]);
  });
});

describe('publishGroup', () => {
  test('filters, and then slices by groupSize', async () => {
    const Careful = defineSubscriber('Careful', () => {}, { idempotent: false });
    const { eventStore } = wired((store) => {
      store.subscribe(First, { to: Created });
      store.subscribe(Second, { to: Created, groupSize: 2, if: ({ data }) => data.project_id % 4 === 0 });
      store.subscribe(Careful, { to: Created, if: ({ data }) => data.project_id < 2 });
    });
    await eventStore.publishGroup(many(11));
    expect((await queued()).map((job) => `${job.class} ${job.args[1].map((data) => data.project_id)}`)).toEqual([
      'First 0,1,2,3,4,5,6,7,8,9',
      'First 10',
      'Second 0,4',
      'Second 8',
      'Careful 0',
      'Careful 1',
    ]);
  });

  test.each([
    [100, undefined, {}],
    [201, undefined, { 1: 100, 11: 100, 21: 1 }],
    [101, 60, { 60: 100, 70: 1 }],
  ])('schedules %i jobs with the delay %p as %j', async (jobs, delay, expected) => {
    const pillion = wired((store) => store.subscribe(First, { to: Created, groupSize: 1, delay }));
    const waves = {};
    pillion.clientMiddleware.prepend((job, next) => {
      const seconds = job.at && Math.ceil((job.at - Date.now()) / 1000);
      if (seconds) waves[seconds] = (waves[seconds] ?? 0) + 1;
      return next();
    });
    await pillion.eventStore.publishGroup(many(jobs));
    expect(waves).toEqual(expected);
    expect((await queued()).length + (await inSet('schedule')).length).toBe(jobs);
  });
});

describe('a subscriber', () => {
  test("gets instances of the event's class, in the publisher's context", async () => {
    const Reader = defineSubscriber('Reader', (event) => handled.push([event, Current.organizationId]));
    const pillion = wired((store) => store.subscribe(Reader, { to: Created }), { workers: [Reader], concurrency: 1 });
    await withContext({ organizationId: 7 }, () => pillion.eventStore.publish(created(2n ** 60n)));
    await pillion.eventStore.publishGroup(many(2));
    await pillion.start();

    await eventually(() => expect(handled).toHaveLength(3));
    expect(handled).toStrictEqual([[created(2n ** 60n), 7], ...many(2).map((each) => [each, undefined])]);
    expect(pillion.logs.find((line) => line.job_status === 'start')!.args).toEqual([
      NAME,
      '{"project_id":1152921504606846976}',
    ]);
  });

  test.each([
    [[NAME, { project_id: 'one' }], 'data/project_id must be integer', []],
    [[NAME], 'data must be a plain object', []],
    [[NAME, [{}, { project_id: 2 }, null]], "required property 'project_id'", [created(2)]],
    [['NextDeploysEvent', {}], "No event is named 'NextDeploysEvent'", []],
  ])('validates %j on receipt, handles what is valid, and retries', async (args, message, valid) => {
    const pillion = wired(() => {});
    await pillion.push({ class: 'First', args });
    await pillion.start();
    await eventually(async () =>
      expect(await inSet('retry')).toMatchObject([
        { error_class: 'InvalidEventError', error_message: expect.stringContaining(message) },
      ]),
    );
    expect(handled).toEqual(valid);
  });
});

describe('wiring', () => {
  test('is frozen once made, but can be repeated by a reloaded module', async () => {
    let kept!: Wiring;
    const wire = (store: Wiring) => (kept = store).subscribe(First, { to: Created });
    const pillion = wired(wire);
    await pillion.start();
    expect(() => kept.subscribe(Second, { to: Created })).toThrow('frozen');
    expect(() => pillion.eventStore.configure((store) => store.subscribe(Second, { to: Created }))).toThrow('frozen');
    pillion.eventStore.configure(wire);
    expect(pillion.eventStore.subscriptions).toMatchObject([{ workerName: 'First', eventNames: [NAME] }]);
  });

  test('must be loaded before an event is published, which would otherwise be lost', async () => {
    const { eventStore } = createInstance({ redis: redis.url });
    await expect(eventStore.publish(created(1))).rejects.toThrow('Import the file with EventStore.configure');
  });

  test.each<[(store: any) => unknown, string]>([
    [(store) => store.subscribe(defineWorker(String), { to: Created }), 'cannot subscribe'],
    [(store) => store.subscribe(undefined, { to: Created }), 'undefined cannot subscribe'],
    [(store) => store.subscribe(First, { to: [] }), 'subscribe(First): to must be an event class'],
    [(store) => store.subscribe(First, { to: Map }), 'is not an event class'],
    [(store) => store.subscribe(First, { to: Created, group_size: 5 }), "Use 'groupSize'"],
    [(store) => store.subscribe(First, { to: Created, delay: -1 }), 'delay must be'],
    [(store) => store.subscribe(First, { to: [Created, Created] }), 'twice'],
    [async () => {}, 'without awaiting'],
  ])('refuses the slip %#', (wire, message) => {
    expect(() => wired(wire)).toThrow(message);
  });
});
