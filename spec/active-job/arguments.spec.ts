import * as fc from 'fast-check';
import { ActiveJob, remoteWorker } from 'pillion';
import { assertEnqueued, fake, jobs, performJob, restore } from 'pillion/testing';
import { deserializeArguments, serializeArguments } from '../../src/active-job/arguments';
import { defineWorker } from '../support';

const RailsJob = remoteWorker('RailsJob', { activeJob: true });
const user = ActiveJob.globalId({ app: 'shop', model: 'User', id: 1 });

beforeEach(fake);
afterAll(restore);

test('any JSON comes back as it was', async () => {
  const roundTrips = (args) =>
    expect(JSON.stringify(deserializeArguments(serializeArguments(args)))).toBe(JSON.stringify(args));
  await fc.assert(fc.property(fc.array(fc.jsonValue()), roundTrips), {
    seed: 1,
    examples: [[[JSON.parse('{"__proto__":{"a":1}}')]]],
  });
});

test('any id comes back from its GlobalID', async () => {
  const id = fc.string({ unit: 'grapheme', minLength: 1 });
  const roundTrips = (id, note) => {
    const parts = { app: 'my-shop', model: 'Crm::User', id, params: { note } };
    expect(ActiveJob.parseGlobalId(ActiveJob.globalId(parts))).toEqual(parts);
  };
  await fc.assert(fc.property(fc.oneof(id, fc.array(id, { minLength: 2 })), id, roundTrips), { seed: 1 });
});

test.each([
  [() => ActiveJob.globalId({ app: 'shop', model: 'user', id: 1 }), /model.*Ruby class/],
  [() => ActiveJob.globalId({ app: 'shop', model: 'User', id: undefined }), /\bid\b/],
  [() => ActiveJob.globalId({ app: 'shop', model: 'User', id: 2 ** 60 }), /\bid\b/],
  [() => ActiveJob.parseGlobalId('User/1'), /such as gid:/],
  [() => ActiveJob.keywords([1]), /plain object/],
  [() => ActiveJob.time(new Date(NaN)), /valid Date/],
])('%p is refused', (make, message) => {
  expect(make).toThrow(message);
});

test.each([
  ['a record', { deep: [JSON.parse(JSON.stringify(user))] }],
  ['a serializer', { _aj_serialized: 'Kernel' }],
  ['a record among keywords', ActiveJob.keywords({ owner: { _aj_globalid: 'gid://shop/User/1' } })],
])('plain data that poses as %s is refused, and a bulk with it enqueues nothing', async (_, forged) => {
  await expect(RailsJob.performAsync(1, forged)).rejects.toThrow(/args\[1\] holds the key _aj_/);
  await expect(RailsJob.performBulk([[1], [forged]])).rejects.toThrow('index 1');
  expect(jobs()).toEqual([]);
});

test('arguments that the wrapping would nest too deeply for Ruby are refused', async () => {
  const deep = JSON.parse('['.repeat(98) + ']'.repeat(98));
  await expect(RailsJob.performAsync(deep)).rejects.toThrow('levels deep');
  await expect(RailsJob.performBulk([[1], [deep]])).rejects.toThrow('index 1');
  expect(jobs()).toEqual([]);
});

test('a worker can pass on the records and custom values that it was given', async () => {
  const money = ActiveJob.serialized('MoneySerializer', { cents: 5 });
  const Relay = defineWorker((...args) => RailsJob.performAsync(...args), { activeJob: true });
  await performJob(Relay, user, money);
  expect(jobs(RailsJob)[0].payload.args).toMatchObject([{ job_class: 'RailsJob', arguments: [user, money] }]);
});

test('the test kit shows the own class and arguments', async () => {
  await RailsJob.performAsync(user, ActiveJob.keywords({ plan: ActiveJob.symbol('pro'), left: undefined }));
  expect(jobs(RailsJob)).toMatchObject([{ class: 'RailsJob', args: [user, { plan: 'pro' }] }]);
  assertEnqueued(RailsJob, { args: [user, ActiveJob.keywords({ plan: 'pro' })] });
});
