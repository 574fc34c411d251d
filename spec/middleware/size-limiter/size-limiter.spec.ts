import { deflateSync, inflateSync } from 'node:zlib';
import * as fc from 'fast-check';
import { ExceedLimitError, remoteWorker } from 'pillion';
import { compressArguments, decompressArguments } from '../../../src/middleware/size-limiter/compression';
import { createInstance, defineWorker, eventually, useRedis } from '../../support';

const redis = useRedis();

const LARGE = 'x'.repeat(200_000);
const pack = (json) => deflateSync(json).toString('base64');
const stored = async (queue = 'pillion') => JSON.parse(await redis.client.lindex(`queue:${queue}`, 0));
const firstIn = (set) => eventually(async () => JSON.parse((await redis.client.zrange(set, '0', '0'))[0]));

function setUp(perform: (...args: any[]) => unknown = () => {}, workerOptions = {}, options = {}) {
  const Worker = defineWorker(perform, workerOptions);
  const pillion = createInstance({ redis: redis.url, workers: [Worker], ...options });
  return { pillion, jobs: Worker.via(pillion) };
}

it("compresses from 100,000 bytes on, in GitLab's format", async () => {
  const { jobs } = setUp();
  const text = 'é'.repeat(49_998);
  await jobs.performAsync(`${text.slice(1)}e`);
  expect(await stored()).not.toHaveProperty('compressed');

  await jobs.performAsync(text);
  const job = await stored();
  expect(job).toMatchObject({ compressed: true, original_job_size_bytes: 100_000, args: [expect.any(String)] });
  expect(inflateSync(Buffer.from(job.args[0], 'base64')).toString()).toBe(`["${text}"]`);
});

it('gives the real arguments to handlers and hooks, stores them compressed, and logs none', async () => {
  const seen = {};
  const see = (name, args) => void (seen[name] = args);
  const perform = (...args) => {
    see('perform', args);
    throw new Error('boom');
  };
  const { pillion, jobs } = setUp(perform, { loggableArguments: [0, 1] });
  const args = [LARGE, 2n ** 63n + 1n];
  await jobs.performAsync(...args);
  const original = await stored();
  pillion.configure({ organizationOf: (payload) => see('organizationOf', payload.args) });
  pillion.onError((_, { job }) => see('onError', job.payload.args));
  await pillion.start();

  expect(await firstIn('retry')).toMatchObject({ args: original.args, compressed: true });
  expect(seen).toEqual({ organizationOf: args, perform: args, onError: args });
  expect(pillion.logs.filter((line) => line.job_status).map((line) => line.args)).toEqual([
    ['[COMPRESSED]'],
    ['[COMPRESSED]'],
  ]);
});

it('gives the real arguments to the hooks of a job that never enters the chain', async () => {
  const retriesExhausted = jest.fn();
  const { pillion } = setUp(undefined, { retriesExhausted });
  await pillion.push({ class: 'SpecWorker', args: [LARGE], pillion_crashes: 3 });
  await pillion.start();
  expect(await firstIn('dead')).toMatchObject({ compressed: true });
  expect(retriesExhausted.mock.calls[0][0].payload.args).toEqual([LARGE]);
});

it('compresses for Ruby only when asked, and for Pillion unless told not to', async () => {
  const { pillion } = setUp();
  const isCompressed = async (options) => {
    await remoteWorker('Remote', options).via(pillion).performAsync(LARGE);
    return (await stored('default')).args[0] !== LARGE;
  };
  expect(await isCompressed({})).toBe(false);
  expect(await isCompressed({ compress: true })).toBe(true);
  expect(await isCompressed({ runtime: 'pillion' })).toBe(true);
  expect(await isCompressed({ runtime: 'pillion', compress: false })).toBe(false);
});

it('never compresses twice', async () => {
  await setUp().pillion.push({ class: 'SpecWorker', args: [LARGE], compressed: true });
  expect((await stored()).args).toEqual([LARGE]);
});

it('refuses arguments past the limit, and then the whole of a bulk', async () => {
  const { jobs } = setUp(undefined, { deduplicate: 'until_executed' });
  const refusal = jobs.performAsync('x'.repeat(20_000_000));
  await expect(refusal).rejects.toThrow(ExceedLimitError);
  await expect(refusal).rejects.toThrow(
    'SpecWorker: its arguments are 20000004 bytes of JSON, and the limit is 20000000',
  );

  const small = setUp(undefined, {}, { maxArgumentBytes: 10 }).jobs;
  await expect(small.performBulk([['123456'], ['1234567']])).rejects.toThrow('index 1; none was enqueued');
  expect(await redis.client.dbsize()).toBe(0);
  expect(await small.performAsync('123456')).not.toBeNull();
});

it.each([
  ['too large', [pack(`["${'0'.repeat(20_000_000)}"]`)], 'more than 20000000 bytes. Raise maxArgumentBytes'],
  ['not deflated', ['secret'], 'not one deflated JSON array'],
  ['not JSON', [pack('secret')], 'not one deflated JSON array'],
  ['not an array', [pack('{}')], 'not one deflated JSON array'],
  ['not UTF-8', [pack(Buffer.from('["\xff"]', 'latin1'))], 'not one deflated JSON array'],
  ['missing', [], 'not one deflated JSON array'],
])('keeps a job in dead whose compressed arguments are %s', async (_, args, message) => {
  const perform = jest.fn();
  const { pillion } = setUp(perform);
  const job = { class: 'SpecWorker', jid: 'a', args, compressed: true, retry: false };
  await redis.client.lpush('queue:pillion', JSON.stringify(job));
  await pillion.start();
  expect(await firstIn('dead')).toMatchObject({ ...job, error_message: expect.stringContaining(message) });
  expect(perform).not.toHaveBeenCalled();
  expect(JSON.stringify(pillion.logs)).not.toContain('secret');
});

it('reads back whatever it compresses', async () => {
  const property = fc.property(fc.array(fc.oneof(fc.string({ unit: 'grapheme' }), fc.integer())), (args) => {
    const payload = { class: 'Job', compressed: true, args: [compressArguments(JSON.stringify(args))] };
    expect(decompressArguments(payload, 1e6)).toEqual(args);
  });
  await fc.assert(property, { seed: 3 });
});
