import { decodeBacktrace } from '../../src/protocol/payload';
import { createInstance, defineWorker, eventually, startRedis, useRedis } from '../support';

const redis = useRedis();
class PaymentError extends Error {}

/** Runs one failing job to its end. `fields` is more of its payload, as JSON text. */
async function fail({
  fields = '',
  options = {},
  thrown = new PaymentError('declined'),
  className = 'SpecWorker',
} = {}) {
  const Worker = defineWorker(() => Promise.reject(thrown), options);
  const pillion = createInstance({ redis: redis.url, workers: [Worker], scheduler: false });
  const errors = [];
  const deaths = [];
  pillion.onError((error, { job, attempt, willRetry }) => errors.push({ error, jid: job?.jid, attempt, willRetry }));
  pillion.onDeath((error) => deaths.push({ error, jidInContext: new Worker().jid }));
  await redis.client.lpush(
    'queue:pillion',
    `{"class":"${className}","args":[1.0,{},18446744073709551615],"jid":"j1"${fields}}`,
  );
  await pillion.start();
  await eventually(() => pillion.logs.some(({ duration_s }) => duration_s !== undefined));
  await pillion.close();
  const [retry, dead, schedule] = await Promise.all(['retry', 'dead', 'schedule'].map(onlyEntry));
  return { retry, dead, schedule, errors, deaths, logs: pillion.logs };
}

async function onlyEntry(set) {
  const [json, score] = await redis.client.zrange(set, 0, -1, 'WITHSCORES');
  return json && { ...JSON.parse(json), json, delay: score - Date.now() / 1000 };
}

const now = () => expect.closeTo(Date.now() / 1000, -2);

it("retries with Sidekiq's fields, and keeps other people's bytes", async () => {
  const { retry, errors, deaths } = await fail({ fields: ',"theirs":[]' });
  expect(retry).toMatchObject({
    error_class: 'PaymentError',
    error_message: 'declined',
    retry_count: 0,
    failed_at: now(),
    queue: 'pillion',
  });
  expect(retry).not.toHaveProperty('retried_at');
  expect(retry.json).toContain('"args":[1.0,{},18446744073709551615],"jid":"j1","theirs":[]');
  expect(errors).toMatchObject([{ jid: 'j1', attempt: 1, willRetry: true }]);
  expect(deaths).toEqual([]);
});

it('backs off by the fourth power of the count', async () => {
  const { retry, errors } = await fail({ fields: ',"retry_count":9,"failed_at":1767225600000,"retry_queue":"low"' });
  expect(retry).toMatchObject({ retry_count: 10, failed_at: 1767225600000, retried_at: now(), queue: 'low' });
  expect(retry.delay).toBeGreaterThan(10_000 - 30);
  expect(retry.delay).toBeLessThan(10_015 + 110);
  expect(errors).toMatchObject([{ attempt: 11 }]);
});

it.each([
  ['25 retries by default', ',"retry_count":24', {}, 'dead'],
  ['24 are not yet all', ',"retry_count":23', {}, 'retry'],
  ['retry: 0', ',"retry":0', {}, 'dead'],
  ['retry: false', ',"retry":false', {}, 'nowhere'],
  ["the worker's retry, where the payload has none", '', { retry: 0 }, 'dead'],
  ["the payload's retry over the worker's", ',"retry":2', { retry: 0 }, 'retry'],
  ['dead: false', ',"retry":0,"dead":false', {}, 'nowhere'],
  ['retry_for that has run out', ',"retry_for":60,"retry_count":0,"failed_at":1767225600.5', {}, 'dead'],
  ['retry_for that has not, past 25', `,"retry_for":3600,"retry_count":30,"failed_at":${Date.now()}`, {}, 'retry'],
  ['retryIn: kill', '', { retryIn: () => 'kill' }, 'dead'],
  ['retryIn: discard', '', { retryIn: async () => 'discard' }, 'nowhere'],
  ['retriesExhausted: discard', ',"retry":0', { retriesExhausted: () => 'discard' }, 'nowhere'],
])('follows %s', async (_name, fields, options, place) => {
  const { retry, dead, errors, deaths } = await fail({ fields, options });
  expect([Boolean(retry), Boolean(dead)]).toEqual([place === 'retry', place === 'dead']);
  expect(errors).toMatchObject([{ willRetry: place === 'retry' }]);
  expect(deaths).toMatchObject(place === 'retry' ? [] : [{ jidInContext: 'j1' }]);
});

it('takes the delay from retryIn', async () => {
  const retryIn = jest.fn(() => 7200);
  const { retry } = await fail({ options: { retryIn } });
  expect(retry.delay).toBeCloseTo(7200, -2);
  expect(retryIn).toHaveBeenCalledWith(0, expect.any(PaymentError), expect.objectContaining({ jid: 'j1' }));
});

it.each([
  ['retryIn', '', 'retry'],
  ['retriesExhausted', ',"retry":0', 'dead'],
])('keeps the job when %s throws', async (hook, fields, place) => {
  const result = await fail({ fields, options: { [hook]: () => Promise.reject(new Error('hook')) } });
  expect(result[place]).toMatchObject({ error_message: 'declined' });
  expect(result.errors.map(({ error }) => error.message)).toEqual(['hook', 'declined']);
});

it('stores as much of the backtrace as was asked for', async () => {
  const { retry } = await fail({ fields: ',"backtrace":1' });
  expect(decodeBacktrace(retry.error_backtrace)).toEqual([expect.stringContaining('retries.spec.ts')]);
});

it.each([
  ['text', 'text'],
  [null, 'null'],
  [{ code: 5n }, '{ code: 5n }'],
  [new Error(`${'x'.repeat(9999)}😀`), `${'x'.repeat(9999)}\uFFFD`],
  [
    Object.defineProperty(new Error(), 'message', { get: () => JSON.parse('') }),
    'Reading the thrown value threw another error',
  ],
])('retries whatever was thrown: %#', async (thrown, message) => {
  expect((await fail({ thrown })).retry.error_message).toBe(message);
});

it('buries a failed job that Ruby could not parse, with its bytes', async () => {
  const { retry, dead } = await fail({ fields: ',"half":"\\ud83d"' });
  expect(retry).toBeUndefined();
  expect(dead).toMatchObject({
    class: 'Pillion::InvalidEntry',
    args: [expect.stringContaining('"half":"\\ud83d"'), 'utf8'],
  });
});

describe('a class that this process does not know', () => {
  const since = (seconds) => `,"retry":false,"pillion_unknown_since":${Date.now() / 1000 - seconds}`;

  it('waits longer each time, and spends no retry', async () => {
    const { schedule, errors, logs } = await fail({ className: 'NextDeploy', fields: since(1000) });
    expect(schedule.delay).toBeCloseTo(500, -2);
    expect(schedule).not.toHaveProperty('retry_count');
    expect(errors).toEqual([]);
    expect(logs).toContainEqual(
      expect.objectContaining({ severity: 'WARN', class: 'NextDeploy', job_status: 'deferred' }),
    );
  });

  it('is dead after 21 days', async () => {
    const { dead } = await fail({ className: 'NextDeploy', fields: since(22 * 86_400) });
    expect(dead).toMatchObject({ class: 'NextDeploy', error_class: 'UnknownWorkerError' });
    expect(dead).not.toHaveProperty('pillion_unknown_since');
  });
});

it('trims the dead set by age and by size', async () => {
  const seconds = Date.now() / 1000;
  const recent = Array.from({ length: 2500 }, (_, n) => [seconds - 2500 + n, `job ${n}`]);
  await redis.client.zadd('dead', seconds - 181 * 86_400, 'old', ...recent.flat());
  const workers = [defineWorker(() => {})];
  await createInstance({ redis: redis.url, workers }).start();
  await eventually(async () => expect(await redis.client.zcard('dead')).toBe(2500));
  await createInstance({ redis: redis.url, workers, deadMaxJobs: 2 }).start();
  await eventually(async () => expect(await redis.client.zrange('dead', 0, -1)).toEqual(['job 2498', 'job 2499']));
});

it("leaves the dead set alone while Redis refuses heartbeats, since Ruby's may have expired", async () => {
  const full = await startRedis();
  await full.client.zadd('dead', ...[1, 2, 3].flatMap((n) => [Date.now() / 1000, `job ${n}`]));
  await full.client.config('SET', 'maxmemory', '1');
  const pillion = createInstance({ redis: full.url, workers: [defineWorker(() => {})], deadMaxJobs: 1 });
  await pillion.start();
  // The list of processes is read as the server starts, and then by each survey.
  await eventually(async () => expect(await full.client.info('commandstats')).toMatch(/cmdstat_smembers:calls=(?!1,)/));
  await pillion.close();
  expect(await full.client.zcard('dead')).toBe(3);
});
