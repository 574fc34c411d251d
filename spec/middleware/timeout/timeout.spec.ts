import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { JobTimeoutError } from 'pillion';
import { createGate, defineWorker, eventually, startProxy, useRedis } from '../../support';
import { limitHelpers } from '../limits/support';

const redis = useRedis();
const { serve, push, expectHeld } = limitHelpers(redis);

const firstRetry = () => eventually(async () => JSON.parse((await redis.client.zrange('retry', '0', '0'))[0]));

it('aborts the signal, and fails the job into its retries with what it threw as the cause', async () => {
  const Worker = defineWorker(
    function () {
      return sleep(60_000, undefined, { signal: this.signal });
    },
    { timeout: 0.05 },
  );
  const { errors } = await serve([Worker]);
  await push([0]);
  expect(await firstRetry()).toMatchObject({
    retry_count: 0,
    error_class: 'JobTimeoutError',
    error_message: 'SpecWorker ran past its timeout of 0.05 sec.',
  });
  expect(errors).toEqual([expect.any(JobTimeoutError)]);
  expect(errors[0].cause.name).toBe('AbortError');
});

it('keeps the claim and the slots of a job that ignores the signal, and fails it even though it returns', async () => {
  const gate = createGate();
  const pillion = await serve([defineWorker(() => gate.opened, { timeout: 0.05, concurrencyLimit: 1 })]);
  await push([0, 1]);
  await eventually(() => pillion.logs.some(({ message }) => message.includes('keeps its slot')));
  await expectHeld(pillion, 1);
  expect([pillion.server.runningJobs.length, await redis.client.zcard('retry')]).toEqual([1, 0]);
  gate.open();
  expect(await firstRetry()).toMatchObject({ jid: 'jid-0', error_class: 'JobTimeoutError' });
});

it('leaves alone a job that ends in time, however long its admission took', async () => {
  const proxy = await startProxy(redis.port);
  const Worker = defineWorker((id) => (id === 'bad' ? Promise.reject(new RangeError('Own')) : undefined), {
    timeout: 0.05,
    concurrencyLimit: 5,
  });
  const pillion = await serve([Worker], { redis: proxy.url });
  proxy.delay(150);
  await push(['good', 'bad']);
  expect(await firstRetry()).toMatchObject({ jid: 'jid-bad', error_class: 'RangeError' });
  expect(pillion.logs).toContainEqual(expect.objectContaining({ jid: 'jid-good', job_status: 'done' }));
  await proxy.restore();
});

it('spends no retry on a job that a shutdown aborts first', async () => {
  const Worker = defineWorker(
    function () {
      return once(this.signal, 'abort');
    },
    { timeout: 3600 },
  );
  const pillion = await serve([Worker]);
  await push([0]);
  await eventually(() => pillion.server.runningJobs.length === 1);
  await pillion.close();
  expect([await redis.client.llen('queue:pillion'), await redis.client.zcard('retry')]).toEqual([1, 0]);
});

it.each([0, '5', Infinity, 30 * 86_400])('refuses the timeout %p', (timeout) => {
  expect(() => defineWorker(() => {}, { timeout })).toThrow(/timeout must be a positive number of seconds up to/);
});
