import { Current, Pillion, push, remoteWorker, withContext } from 'pillion';
import { clear, drain, fake, inline, jobs, performJob, restore, testKit } from 'pillion/testing';
import { createInstance, defineWorker, useRedis } from '../support';

const RubyJob = remoteWorker('RubyJob');
let ran: unknown[];
const Recorder = defineWorker((...args) => ran.push(args), { name: 'Recorder' });
const Parent = defineWorker((id) => Recorder.performAsync(id), { name: 'Parent' });
const Failing = defineWorker(() => Promise.reject(new RangeError('out of range')), { name: 'Failing', retry: 2 });

beforeEach(() => {
  ran = [];
});
afterEach(restore);

describe('fake mode', () => {
  beforeEach(fake);

  test('keeps jobs as the JSON that Redis would hold, and runs none', async () => {
    const options = { tags: ['a'], absent: undefined };
    const jid = await Recorder.set({ queue: 'urgent' }).performAsync(2n ** 60n, options);
    options.tags.push('later');
    jobs()[0].args.pop();

    expect(jobs()).toMatchObject([
      { class: 'Recorder', queue: 'urgent', jid, at: undefined, payload: { retry: true } },
    ]);
    expect(jobs(Recorder)[0].args).toStrictEqual([2n ** 60n, { tags: ['a'] }]);
    expect(ran).toEqual([]);
    await expect(Recorder.performAsync(new Map())).rejects.toThrow('args[0] is an instance of Map');
  });

  test('shows and runs compressed arguments as they were given', async () => {
    const long = 'x'.repeat(200_000);
    await Recorder.performAsync(long);
    expect(jobs()).toMatchObject([{ args: [long], payload: { compressed: true } }]);
    await drain();
    expect(ran).toEqual([[long]]);
  });

  test('selects by class, remote worker or name, and clears the same way', async () => {
    await Promise.all([Recorder.performBulk([[1], [2]]), RubyJob.performAsync(3), push({ class: 'Raw', args: [4] })]);
    expect([Recorder, RubyJob, 'Raw', Parent].map((each) => jobs(each).length)).toEqual([2, 1, 1, 0]);
    clear(Recorder);
    expect(jobs().map(({ args }) => args)).toEqual([[3], [4]]);
    clear();
    expect(jobs()).toEqual([]);
    expect(() => jobs({} as never)).toThrow('{} is not a worker');
  });

  test('drains in order, children and scheduled jobs too, and leaves remote jobs', async () => {
    await Parent.performAsync('child');
    await Recorder.performIn(3600, 'later');
    await RubyJob.performAsync();
    expect(await drain()).toBe(3);
    expect(ran).toEqual([['later'], ['child']]);
    expect(jobs().map((job) => job.class)).toEqual(['RubyJob']);
    await expect(drain(RubyJob)).rejects.toThrow('RubyJob has no class in this process');
  });

  test('drains one worker, or only what is due', async () => {
    await Parent.performAsync('child');
    await Recorder.performIn(60, 'later');
    await drain(Parent);
    expect(ran).toEqual([]);
    await drain(undefined, { scheduled: false });
    expect(ran).toEqual([['child']]);
    expect(jobs()[0].at).toEqual(expect.any(Date));
  });

  test("stops at a failure with the job's own error, and keeps the jobs behind it", async () => {
    await Failing.performAsync();
    await Recorder.performAsync();
    await expect(drain()).rejects.toThrow(RangeError);
    expect(jobs().map((job) => job.class)).toEqual(['Recorder']);
  });

  test("retries by the worker's rules when asked to", async () => {
    const retriesExhausted = jest.fn();
    const Flaky = defineWorker(
      function (succeedAt) {
        ran.push(this.job.attempt);
        if (this.job.attempt < succeedAt) throw new Error('not yet');
      },
      { retry: 2, retriesExhausted },
    );
    await Flaky.performBulk([[2], [9]]);
    await expect(drain(Flaky, { retries: true })).rejects.toThrow('not yet');
    expect(ran).toEqual([1, 2, 1, 2, 3]);
    expect(retriesExhausted).toHaveBeenCalledTimes(1);
  });

  test('gives a job the context of its enqueue, not that of the drain', async () => {
    const Reader = defineWorker(() => ran.push(Current.user));
    await withContext({ user: 'ada' }, () => Reader.performAsync());
    await Reader.performAsync();
    await withContext({ user: 'drainer' }, () => drain());
    expect(ran).toEqual(['ada', undefined]);
  });

  test("works under the runner's fake timers", async () => {
    jest.useFakeTimers();
    try {
      await Recorder.performIn(60, 'later');
      await Failing.performIn(60);
      expect(await drain(undefined, { scheduled: false })).toBe(0);
      jest.advanceTimersByTime(60_000);
      await expect(drain(undefined, { scheduled: false })).rejects.toThrow(RangeError);
      expect(ran).toEqual([['later']]);
    } finally {
      jest.useRealTimers();
    }
  });
});

describe('inline mode', () => {
  beforeEach(inline);

  test('runs a job and its children before the enqueue resolves, and keeps remote jobs', async () => {
    expect(await Parent.performIn(60, 1)).toMatch(/^[\da-f]{24}$/);
    await RubyJob.performAsync();
    expect(ran).toEqual([[1]]);
    expect(jobs().map((job) => job.class)).toEqual(['RubyJob']);
  });

  test('runs the jobs of a bulk one after the other', async () => {
    const Slow = defineWorker(async (id) => {
      ran.push(`start ${id}`);
      await new Promise(setImmediate);
      ran.push(`end ${id}`);
    });
    await Slow.performBulk([[1], [2]]);
    expect(ran).toEqual(['start 1', 'end 1', 'start 2', 'end 2']);
  });

  test("rejects with the job's error", async () => {
    await expect(Failing.performAsync()).rejects.toThrow(RangeError);
  });
});

test.each([fake, inline])('a job that enqueues itself for ever is stopped (%p)', async (enter) => {
  enter();
  const Endless = defineWorker(() => Endless.performIn(5));
  await expect(Endless.performAsync().then(() => drain())).rejects.toThrow('there seems to be no end');
});

test('performJob runs one job through JSON, with or without a mode', async () => {
  const Late = defineWorker(() => new Promise(setImmediate).then(() => Recorder.performAsync('goes nowhere')));
  await Promise.all([performJob(Recorder, { absent: undefined }), performJob(Late)]);
  expect(ran).toStrictEqual([[{}]]);
  expect(() => jobs()).toThrow('Call fake() or inline() first');

  fake();
  await performJob(Parent, 7);
  expect(jobs()).toMatchObject([{ class: 'Recorder', args: [7] }]);
  await expect(performJob(Failing)).rejects.toThrow(RangeError);
});

test("the application's middleware, handlers and container take part", async () => {
  const pillion = new Pillion({ instantiate: (Class) => (ran.push('built'), new Class()) });
  const kit = testKit(pillion);
  kit.fake();
  pillion.onError((error) => ran.push((error as Error).message));
  pillion.clientMiddleware.add((job, next) => job.payload.args[0] !== 'cancel' && next());
  pillion.serverMiddleware.add((job, next) => (job.payload.args[0] === 'defer' ? job.defer(30, 'spec') : next()));

  expect(await Recorder.via(pillion).performBulk([['cancel'], ['defer']])).toEqual([null, expect.any(String)]);
  await kit.drain();
  kit.assertEnqueued(Recorder, { args: ['defer'], in: 30 });
  await expect(kit.performJob(Failing)).rejects.toThrow(RangeError);
  expect(ran).toEqual(['built', 'out of range']);
});

describe('with a Redis', () => {
  const redis = useRedis();

  test('jobs reach it only after restore', async () => {
    const pillion = createInstance({ redis: redis.url });
    const kit = testKit(pillion);
    kit.inline();
    kit.fake();
    await Recorder.via(pillion).performAsync();
    expect(await redis.client.keys('*')).toEqual([]);
    kit.restore();
    await Recorder.via(pillion).performAsync();
    expect(await redis.client.llen('queue:pillion')).toBe(1);
  });
});
