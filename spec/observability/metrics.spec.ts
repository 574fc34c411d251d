import { remoteWorker } from 'pillion';
import { AggregatorRegistry, Counter, Histogram, Registry } from 'prom-client';
import * as fc from 'fast-check';
import { createGate, createInstance, defineWorker, eventually, run, tempProject, useRedis } from '../support';
import { sumOf } from './exposition';

const redis = useRedis();
const LABELS = { worker: 'SpecWorker', queue: 'pillion', urgency: 'low', feature_category: 'specs' };

function setUp(perform = (..._args): unknown => undefined, options = {}, settings = {}) {
  const Worker = defineWorker(perform, options);
  const pillion = createInstance({ redis: redis.url, workers: [Worker], ...settings });
  const value = async (name, labels = {}) => sumOf(await pillion.metrics.registry.metrics(), name, labels);
  const reaches = (name, labels, expected) => eventually(async () => expect(await value(name, labels)).toBe(expected));
  return { pillion, enqueuer: Worker.via(pillion), value, reaches };
}

function pushAged(seconds, fields = {}, queue = 'pillion') {
  const job = { class: 'SpecWorker', args: [], jid: `aged${seconds}`, enqueued_at: Date.now() / 1000 - seconds };
  return redis.client.lpush(`queue:${queue}`, JSON.stringify({ ...job, ...fields }));
}

describe('jobs', () => {
  it('counts enqueues that reached Redis, and those that failed', async () => {
    const { pillion, enqueuer, value } = setUp();
    pillion.clientMiddleware.add((job, next) => (job.argsJson === '["cancel"]' ? undefined : next()));
    await enqueuer.performBulk([[1], [2], ['cancel']]);
    await enqueuer.performIn(60);
    await redis.client.set('queue:broken', 'not a list');
    await expect(enqueuer.set({ queue: 'broken' }).performAsync()).rejects.toThrow('WRONGTYPE');
    expect(await value('sidekiq_enqueued_jobs_total', { ...LABELS, scheduling: 'immediate' })).toBe(2);
    expect(await value('sidekiq_enqueued_jobs_total', { ...LABELS, scheduling: 'delayed' })).toBe(1);
    expect(await value('pillion_enqueue_failures_total', { queue: 'broken' })).toBe(1);
  });

  it('counts successes, failures, retries and deaths, from zero', async () => {
    const fail = (fails) => fails && Promise.reject(new Error('boom'));
    const { pillion, enqueuer, value, reaches } = setUp(fail, { retry: 1 });
    await pillion.start();
    expect(await value('sidekiq_jobs_dead_total', LABELS)).toBe(0);
    await enqueuer.performBulk([[false], [false], [true]]);
    await pushAged(1, { args: [true], retry: 1, retry_count: 0 });
    await reaches('sidekiq_jobs_completion_seconds_count', LABELS, 4);
    expect(await value('sidekiq_jobs_completion_seconds_count', { job_status: 'done' })).toBe(2);
    expect(await value('sidekiq_jobs_queue_duration_seconds_count', LABELS)).toBe(4);
    expect(await value('sidekiq_jobs_failed_total', LABELS)).toBe(2);
    expect(await value('sidekiq_jobs_retried_total', LABELS)).toBe(1);
    expect(await value('sidekiq_jobs_dead_total', LABELS)).toBe(1);
  });

  it('counts jobs that did not run apart from those that did', async () => {
    const { pillion, enqueuer, value, reaches } = setUp();
    pillion.serverMiddleware.add((job) => (job.payload.args[0] ? job.skip('flag') : job.defer(60, 'database')));
    await enqueuer.performBulk([[true], [true], [false]]);
    await pillion.start();
    await reaches('sidekiq_jobs_skipped_total', { action: 'dropped', reason: 'flag' }, 2);
    await reaches('sidekiq_jobs_skipped_total', { action: 'deferred', reason: 'database' }, 1);
    expect(await value('sidekiq_jobs_queue_duration_seconds_count')).toBe(0);
  });

  it('counts a held job as held, and its wait only when it runs', async () => {
    const gate = createGate();
    const { pillion, enqueuer, value, reaches } = setUp(() => gate.opened, { concurrencyLimit: 1 });
    await enqueuer.performBulk([[1], [2]]);
    await pillion.start();
    await reaches('pillion_jobs_held_total', { ...LABELS, reason: 'concurrency_limit' }, 1);
    await reaches('sidekiq_concurrency_limit_queue_jobs', { worker: 'SpecWorker' }, 1);
    gate.open();
    await reaches('sidekiq_jobs_completion_seconds_count', LABELS, 2);
    expect(await value('sidekiq_jobs_queue_duration_seconds_count', LABELS)).toBe(2);
  });

  it.each([
    ['high', 10],
    ['medium', 300],
    ['low', 3600],
  ])('tells of a %s job that waited over %d s, as soon as it starts', async (urgency, target) => {
    const gate = createGate();
    const { pillion, value, reaches } = setUp(() => gate.opened, { urgency });
    await pillion.start();
    await pushAged(target + 1);
    await pushAged(0, { enqueued_at: Date.now() + 5000 });
    await reaches('sidekiq_jobs_queue_duration_seconds_count', { urgency }, 2);
    expect(await value('pillion_urgency_target_missed_total', { urgency })).toBe(1);
    expect(await value('sidekiq_jobs_queue_duration_seconds_bucket', { le: target })).toBe(1);
    const [late, prompt] = pillion.logs.filter((line) => line.job_status === 'start');
    expect(late).toMatchObject({ target_scheduling_latency_s: target, urgency_target_missed: true });
    expect(late.scheduling_latency_s).toBeGreaterThan(target);
    expect(prompt).not.toHaveProperty('urgency_target_missed');
  });

  it('sets no target for a throttled job', async () => {
    const { pillion, value, reaches } = setUp(undefined, { urgency: 'throttled' });
    await pushAged(100_000);
    await pillion.start();
    await reaches('sidekiq_jobs_queue_duration_seconds_count', {}, 1);
    expect(await value('pillion_urgency_target_missed_total')).toBe(0);
  });
});

describe('gauges', () => {
  it('show busy slots and what waits', async () => {
    const gate = createGate();
    const settings = { concurrency: 2, queues: ['pillion', 'broken'] };
    const { pillion, value, reaches } = setUp(() => gate.opened, {}, settings);
    await redis.client.set('queue:broken', 'not a list');
    await redis.client.zadd('dead', Date.now() / 1000, '{}');
    for (const seconds of [900, 800, 500, 1, 0]) await pushAged(seconds);
    await pillion.start();
    await reaches('sidekiq_running_jobs', LABELS, 2);
    expect([await value('pillion_busy_slots'), await value('sidekiq_concurrency')]).toEqual([2, 2]);
    expect(await value('pillion_queue_size', { queue: 'pillion' })).toBe(3);
    expect(Math.floor((await value('pillion_queue_latency_seconds', { queue: 'pillion' }))! / 100)).toBe(5);
    expect(await value('pillion_set_size', { set: 'dead' })).toBe(1);
    gate.open();
    await reaches('pillion_queue_latency_seconds', { queue: 'pillion' }, 0);
    await reaches('sidekiq_running_jobs', LABELS, 0);
  });

  it('show the wait of a job that stands behind one that a limit released', async () => {
    const { pillion, value, reaches } = setUp(undefined, { concurrencyLimit: () => 1 });
    await redis.client.sadd('paused', 'pillion');
    await pushAged(500);
    const held = JSON.stringify({ class: LABELS.worker, args: [], jid: 'held', enqueued_at: Date.now() - 900_000 });
    await redis.client
      .multi()
      .zadd(`pillion:held:concurrency_limit:${LABELS.worker}`, 1, `1 7 pillion${held}`)
      .sadd('pillion:holds:concurrency_limit', LABELS.worker)
      .zadd(`pillion:limits:concurrency_limit:${LABELS.worker}`, 0, LABELS.worker)
      .sadd('pillion:limits:concurrency_limit', LABELS.worker)
      .exec();
    await pillion.start();
    await reaches('pillion_queue_size', { queue: 'pillion' }, 2);
    expect(await redis.client.lindex('queue:pillion', -1)).toContain('"jid":"held"');
    expect(Math.floor((await value('pillion_queue_latency_seconds', { queue: 'pillion' }))! / 100)).toBe(5);
  });

  it('are left out when they fail or hang, and the rest stays', async () => {
    const { pillion } = setUp();
    const gauge = (name, collect) => pillion.metrics.gauge({ name, help: name, labels: [], collect });
    gauge('fails', () => Promise.reject(new Error('no reading')));
    gauge('hangs', () => new Promise(() => {}));
    gauge('works', async () => [[{}, 3]]);
    const text = await pillion.metrics.registry.metrics();
    expect(['fails', 'hangs', 'works'].map((name) => sumOf(text, name))).toEqual([undefined, undefined, 3]);
    expect(pillion.logs).toMatchObject([{ message: 'no reading' }]);
  });
});

describe('cardinality', () => {
  it('is bounded against foreign classes and queues', async () => {
    const { pillion, value, reaches } = setUp();
    await pillion.start();
    const numbers = Array.from({ length: 500 }, (_, number) => number);
    await Promise.all(numbers.map((n) => pillion.push({ class: `Foreign${n}`, args: [], queue: 'pillion' })));
    const enqueuer = remoteWorker('PerCustomer').via(pillion);
    await Promise.all(numbers.map((n) => enqueuer.set({ queue: `customer-${n}` }).performAsync()));
    await reaches('sidekiq_jobs_skipped_total', { worker: 'unknown', reason: 'unknown_class' }, 500);
    expect(await value('sidekiq_enqueued_jobs_total')).toBe(1000);
    const text = await pillion.metrics.registry.metrics();
    expect(text).not.toContain('Foreign');
    expect(new Set(text.match(/customer-\d+/g)).size).toBeLessThanOrEqual(201);
  });

  it('is bounded for any metric', async () => {
    const { pillion } = setUp();
    const counter = pillion.metrics.counter({ name: 'visits_total', help: 'Visits', labels: ['page'] });
    for (let page = 0; page < 6000; page++) counter.series({ page: `"\n${page}` }).inc();
    const text = await pillion.metrics.registry.getSingleMetricAsString('visits_total');
    expect([sumOf(text, 'visits_total'), sumOf(text, 'visits_total', { page: 'other' })]).toEqual([6000, 1000]);
  });
});

describe('the registry', () => {
  it("gives the samples that prom-client's own histogram would", async () => {
    const property = fc.property(fc.array(fc.nat(40), { minLength: 1 }), async (values) => {
      const declaration = { name: 'sizes', help: 'Sizes', buckets: [0, 5, 20] };
      const { metrics } = createInstance({ redis: redis.url });
      const ours = metrics.histogram({ ...declaration, labels: [] }).series({});
      const registry = new Registry();
      const theirs = new Histogram({ ...declaration, registers: [registry] });
      for (const value of values) for (const histogram of [ours, theirs]) histogram.observe(value);
      expect(await metrics.registry.getSingleMetricAsString('sizes')).toBe(
        await registry.getSingleMetricAsString('sizes'),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it("merges with an application's", async () => {
    const { pillion, enqueuer } = setUp();
    const own = new Registry();
    new Counter({ name: 'own_total', help: 'Own', registers: [own] }).inc();
    const merged = Registry.merge([own, pillion.metrics.registry]);
    merged.setDefaultLabels({ app: 'shop' });
    await enqueuer.performAsync();
    const text = await merged.metrics();
    expect([sumOf(text, 'own_total'), sumOf(text, 'sidekiq_enqueued_jobs_total', { app: 'shop' })]).toEqual([1, 1]);
  });

  it('adds up across processes, except for what they all read from Redis', async () => {
    await redis.client.zadd('dead', Date.now() / 1000, '{}');
    const instances = [setUp().pillion, setUp().pillion];
    await Promise.all(instances.map((pillion) => pillion.start()));
    const snapshots = await Promise.all(instances.map((pillion) => pillion.metrics.registry.getMetricsAsJSON()));
    const text = await AggregatorRegistry.aggregate(JSON.parse(JSON.stringify(snapshots))).metrics();
    expect([sumOf(text, 'sidekiq_concurrency'), sumOf(text, 'pillion_set_size')]).toEqual([10, 1]);
  });

  it('is what loads prom-client, and nothing else loads OpenTelemetry', async () => {
    const script = `
      const { close, metrics, remoteWorker } = require('pillion');
      const loaded = () => Object.keys(require.cache).some((file) => /prom-client|opentelemetry/.test(file));
      remoteWorker('Job').performAsync().then(close).then(() => console.log(loaded(), !!metrics.registry, loaded()));`;
    const env = { REDIS_URL: redis.url, FORCE_COLOR: '0' };
    expect(await run(process.execPath, { cwd: tempProject(), args: ['-e', script], env })).toBe('false true true\n');
  });
});
