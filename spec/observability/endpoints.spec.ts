import { remoteWorker } from 'pillion';
import { javaScriptWorker, pillionIn, push, REQUIRE, UNTIL_RELEASED } from '../cli/application';
import { createInstance, defineWorker, eventually, freePort, startProxy, useRedis } from '../support';
import { get, sumOf } from './exposition';

const redis = useRedis();

function expectAnswer(port, path, status, body = '') {
  return eventually(async () =>
    expect(await get(port, path)).toMatchObject({ status, body: expect.stringContaining(body) }),
  );
}

async function embed(settings = {}) {
  const pillion = createInstance({ redis: redis.url, workers: [defineWorker(() => {})], metricsPort: 0, ...settings });
  const server = await pillion.start();
  await expectAnswer(server.metricsPort, '/readiness', 200);
  return { pillion, server, port: server.metricsPort };
}

async function launch(source, flags = ['--metrics-port', '0'], files = {}) {
  const child = pillionIn({ 'w.js': REQUIRE + source, ...files }, ['-r', './w.js', ...flags], { REDIS_URL: redis.url });
  const { host, port } = await child.waitForLog('Serving /metrics');
  return { child, host, port };
}

it('serves three paths on loopback, and closes the port at the stop', async () => {
  const { pillion, server, port } = await embed();
  expect(pillion.logs[0]).toMatchObject({ host: '127.0.0.1', port });
  expect(await get(port, '/metrics?x=1')).toMatchObject({
    status: 200,
    type: expect.stringContaining('version=0.0.4'),
  });
  expect(await get(port, '/liveness', { method: 'HEAD' })).toMatchObject({ status: 200, body: '' });
  expect(await get(port, '/')).toMatchObject({ status: 404 });
  expect(await get(port, '/metrics', { method: 'POST' })).toMatchObject({ status: 405 });
  await server.stop();
  await expect(get(port, '/liveness')).rejects.toThrow('fetch failed');
});

it('does not start when the port is taken', async () => {
  const { port } = await embed();
  await expect(embed({ metricsPort: port })).rejects.toThrow(/Cannot serve metrics on port \d+.*EADDRINUSE/);
});

it('takes the port and the host from the config file, and a flag over that', async () => {
  const [inFile, inFlag] = [await freePort(), await freePort()];
  const files = { 'config/pillion.yml': `metrics_port: ${inFile}\nmetrics_host: localhost\n` };
  expect(await launch(javaScriptWorker('W'), [], files)).toMatchObject({ host: 'localhost', port: inFile });
  const flags = ['--metrics-port', `${inFlag}`, '--metrics-host', '127.0.0.1'];
  expect(await launch(javaScriptWorker('W'), flags, files)).toMatchObject({ host: '127.0.0.1', port: inFlag });
});

it('is alive but not ready while it starts and when it is quiet', async () => {
  const { child, port } = await launch(
    `${javaScriptWorker('W')} require('pillion').on('startup', () => ${UNTIL_RELEASED});`,
  );
  await child.waitForLog('waiting');
  await expectAnswer(port, '/readiness', 503, 'starting');
  await expectAnswer(port, '/liveness', 200);
  child.signal('SIGUSR2');
  await expectAnswer(port, '/readiness', 200);
  child.signal('SIGTSTP');
  await expectAnswer(port, '/readiness', 503, 'quiet');
  await expectAnswer(port, '/liveness', 200);
});

it('answers while a job blocks the event loop, and is dead only past maxStall', async () => {
  const perform = `
    const fs = require('node:fs');
    fs.writeSync(1, '{"message":"blocking"}\\n');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(label));`;
  const patient = await launch(javaScriptWorker('W', { perform }));
  const strict = await launch(`configure({ maxStall: 2 }); ${javaScriptWorker('W', { perform, queue: 'strict' })}`);
  await Promise.all([patient, strict].map(({ port }) => expectAnswer(port, '/readiness', 200)));
  await push(redis.client, 'W', 'Infinity');
  await patient.child.waitForLog('blocking');
  await push(redis.client, 'W', 'Infinity', 'strict');

  await expectAnswer(strict.port, '/liveness', 503, 'blocked for');
  expect(await get(strict.port, '/readiness')).toMatchObject({ status: 503 });
  expect(await get(patient.port, '/liveness')).toMatchObject({ status: 200 });
  await expectAnswer(patient.port, '/readiness', 200);
});

it.each(['refuse', 'halfOpen'])('is not ready while the network does %s, and still has metrics', async (fault) => {
  const proxy = await startProxy(redis.port);
  const { server, port } = await embed({ redis: proxy.url });
  proxy[fault]();
  await expectAnswer(port, '/readiness', 503, 'Redis does not answer');
  await eventually(() => expect(server.readinessProblem).toBeDefined());
  await expectAnswer(port, '/liveness', 200);
  const { body } = await get(port, '/metrics');
  expect([sumOf(body, 'sidekiq_concurrency'), sumOf(body, 'pillion_queue_size')]).toEqual([5, undefined]);
  await proxy.restore();
  await expectAnswer(port, '/readiness', 200);
});

it('is not ready while only the connection that fetches is half-open', async () => {
  const proxy = await startProxy(redis.port);
  const { port } = await embed({ redis: proxy.url });
  const swallowed = proxy.swallowReply((request) => request.includes('"wants"'), { keepOpen: true });
  await push(redis.client, 'SpecWorker', 'one');
  await swallowed;
  await expectAnswer(port, '/readiness', 503, 'Fetching does not work');
  await expectAnswer(port, '/readiness', 200);
});

it('is not ready while a queue cannot be read', async () => {
  const { port } = await embed();
  await redis.client.set('queue:pillion', 'not a list');
  await expectAnswer(port, '/readiness', 503, 'Fetching does not work');
  await redis.client.del('queue:pillion');
  await expectAnswer(port, '/readiness', 200);
});

it('counts each job once among three processes, and the jobs of one that is killed', async () => {
  const source = (perform) =>
    `configure({ livenessTimeout: 3, logJobs: false }); ${javaScriptWorker('W', { perform })}`;
  const doomed = await launch(source('await new Promise(() => {});'));
  const enqueuer = remoteWorker('W', { queue: 'pillion' }).via(createInstance({ redis: redis.url }));
  await enqueuer.performBulk(Array.from({ length: 300 }, () => []));
  await expectAnswer(doomed.port, '/metrics', 200, 'pillion_busy_slots 5');
  const survivors = await Promise.all([launch(source('')), launch(source(''))]);
  await doomed.child.stop('SIGKILL');

  await eventually(async () => {
    const text = (await Promise.all(survivors.map(({ port }) => get(port, '/metrics'))))
      .map(({ body }) => body)
      .join('');
    expect(sumOf(text, 'sidekiq_jobs_completion_seconds_count')).toBe(300);
    expect(sumOf(text, 'sidekiq_jobs_interrupted_total', { worker: 'W' })).toBe(5);
    expect(sumOf(text, 'pillion_jobs_recovered_total')).toBe(5);
  });
});
