import { deflateSync } from 'node:zlib';
import { ActiveJob } from 'pillion';
import { createGate, defineWorker, eventually } from '../support';
import { MAINTENANCE, useOrganizations } from '../support/organizations';

const { redis, instance, serve, setState, buffered } = useOrganizations();

const jobData = (args) => ({ job_class: 'RailsJob', job_id: 'uuid', locale: 'de', arguments: args });

function wrapped(args, fields = {}) {
  const job = { class: 'Sidekiq::ActiveJob::Wrapper', wrapped: 'RailsJob', queue: 'pillion', retry: true };
  return JSON.stringify({ ...job, args: [jobData(args)], ...fields });
}

async function serveRailsJob(perform, options, ...entries: string[]) {
  const Worker = defineWorker(perform, { name: 'RailsJob', ...options });
  const pillion = instance({ workers: [Worker] });
  await serve(pillion);
  if (entries.length > 0) await redis.client.lpush('queue:pillion', ...entries);
  const lineWith = (status) => eventually(() => pillion.logs.find((line) => line.job_status === status) ?? false);
  return Object.assign(pillion, { lineWith });
}

const firstOf = async (set) =>
  JSON.parse(await eventually(async () => (await redis.client.zrange(set, '0', '0'))[0] ?? false));
const fail = () => Promise.reject(new Error('no'));

test("logs and metrics have the job's own class, and only the arguments that its worker allows", async () => {
  const pillion = await serveRailsJob(() => {}, { loggableArguments: [0] }, wrapped([5, 'secret']));
  expect(await pillion.lineWith('done')).toMatchObject({ class: 'RailsJob', args: ['5', '[FILTERED]'] });
  expect(JSON.stringify(pillion.logs)).not.toContain('secret');
  expect(await pillion.metrics.registry.metrics()).toMatch(/completion_seconds_count{.*worker="RailsJob".*} 1/);
});

test("the rest of the job's data is in the payload, also after compression", async () => {
  const seen = [];
  const args = [deflateSync(JSON.stringify([jobData([1])])).toString('base64')];
  function perform(n) {
    seen.push([n, this.job.payload.active_job.locale]);
  }
  await serveRailsJob(perform, {}, wrapped([], { args, compressed: true }));
  await eventually(() => expect(seen).toEqual([[1, 'de']]));
});

test("the worker's retry option wins over Rails's default, and the job is stored as it came", async () => {
  const args = [{ a: 1, _aj_ruby2_keywords: ['a'] }];
  await serveRailsJob(fail, { retry: 0 }, wrapped(args));
  const dead = await firstOf('dead');
  expect(dead).toMatchObject({ ...JSON.parse(wrapped(args)), error_message: 'no' });
  expect(dead).not.toHaveProperty('active_job');
});

test('a number of retries that the Ruby class gave wins over the worker', async () => {
  await serveRailsJob(fail, { retry: 0 }, wrapped([], { retry: 3 }));
  expect(await firstOf('retry')).toMatchObject({ retry: 3, retry_count: 0 });
});

test('it waits out the maintenance of the organization that its arguments name', async () => {
  const ran = [];
  await setState(7, MAINTENANCE);
  const organizationOf = ({ args }) => ActiveJob.parseGlobalId(args[0]).id;
  const entry = wrapped([{ _aj_globalid: 'gid://shop/Organization/7' }, 'x']);
  const pillion = await serveRailsJob((_, text) => ran.push(text), { organizationOf }, entry);

  expect(JSON.parse((await buffered(7, 1))[0])).toMatchObject(JSON.parse(entry));
  await pillion.maintenance.finish(7);
  await eventually(() => expect(ran).toEqual(['x']));
  await eventually(() => expect(pillion.logged('resumed')).toMatchObject([{ class: 'RailsJob' }]));
});

test("it keeps to its worker's concurrency limit", async () => {
  const gate = createGate();
  const ran = [];
  const perform = (n) => (ran.push(n), gate.opened);
  await serveRailsJob(perform, { concurrencyLimit: 1 }, wrapped([1]), wrapped([2]));
  await eventually(async () => expect(await redis.client.keys('pillion:held:*')).toHaveLength(1));
  expect(ran).toEqual([1]);
  gate.open();
  await eventually(() => expect(ran).toEqual([1, 2]));
});

test('an unknown class waits for a deploy under its own name', async () => {
  const pillion = await serveRailsJob(() => {}, {}, wrapped([1], { wrapped: 'NextJob' }));
  expect(await pillion.lineWith('deferred')).toMatchObject({ class: 'NextJob', args: ['[FILTERED]'] });
  expect(await firstOf('schedule')).toMatchObject({ class: 'Sidekiq::ActiveJob::Wrapper', wrapped: 'NextJob' });
});

test('a wrapper with no job data goes to dead, and its contents stay out of the log', async () => {
  const entry = wrapped([], { args: ['secret'] });
  const pillion = await serveRailsJob(() => {}, { loggableArguments: [0] }, entry);
  expect(await firstOf('dead')).toMatchObject({ class: 'Pillion::InvalidEntry', args: [entry, 'utf8'] });
  expect(JSON.stringify(pillion.logs)).not.toContain('secret');
});

test('a plain job with a field named wrapped is left alone', async () => {
  const ran = [];
  await serveRailsJob((n) => ran.push(n), {}, JSON.stringify({ class: 'RailsJob', wrapped: 'Other', args: [1] }));
  await eventually(() => expect(ran).toEqual([1]));
});

test('a worker with activeJob enqueues wrapped jobs, deduplicates them by their own arguments, and runs them', async () => {
  const ran = [];
  const Worker = defineWorker((named) => ran.push(named), { activeJob: true, deduplicate: 'until_executed' });
  const pillion = instance({ workers: [Worker] });
  const enqueue = () => Worker.via(pillion).performAsync(ActiveJob.keywords({ a: 1 }));
  expect([await enqueue(), await enqueue()]).toEqual([expect.any(String), null]);
  expect(JSON.parse((await redis.client.lindex('queue:pillion', 0))!)).toMatchObject({ wrapped: 'SpecWorker' });
  await serve(pillion);
  await eventually(() => expect(ran).toEqual([{ a: 1 }]));
});
