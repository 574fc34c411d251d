import { Pillion } from 'pillion';
import { Admin } from 'pillion/admin';
import { listHolds, pagesOfHeld, readHeld } from '../../../src/middleware/holds/held-jobs';
import { limitName, parseLimitName } from '../../../src/middleware/holds/hold';
import holdsLua from '../../../src/middleware/holds/holds.lua';
import { Script } from '../../../src/redis/script';
import { onCleanup, useRedis } from '../../support';

const redis = useRedis();
let pillion;

beforeEach(() => {
  pillion = new Pillion({ redis: redis.url, logLevel: 'silent' });
  onCleanup(() => pillion.close());
});

const script = (source) =>
  new Script({ name: 'spec', source: `local holds = require('${holdsLua.name}')\n${source}`, requires: [holdsLua] });
const ADD = script(`for i = 3, #ARGV do
  holds.add({ queue = cjson.decode(ARGV[i]).queue, payload = function() return ARGV[i] end }, ARGV[1], ARGV[2])
end`);
const RELEASE = script(`local result = holds.release(ARGV[1], ARGV[2], tonumber(ARGV[3]), { fallback_queue = 'own' })
return { #result.released, result.left, unpack(result.errors) }`);

const add = ({ kind, name }, payloads) => pillion.redis.script(ADD, kind, name, ...payloads);
const release = ({ kind, name }, count) => pillion.redis.script(RELEASE, kind, name, count);
const payload = (n, queue = 'é q') =>
  `{"class":"W","jid":"j${n}","args":[${n},9007199254740993,1.0,[]],"queue":"${queue}"}`;
const payloads = (count) => Array.from({ length: count }, (_, n) => payload(n));
const queued = async (queue = 'é q') => (await redis.client.lrange(`queue:${queue}`, 0, -1)).reverse();
const texts = (jobs) => jobs.map(String);

describe.each(['concurrency_limit', 'maintenance'])('a %s hold', (kind) => {
  const hold = { kind, name: '7' };

  it('releases in order, byte for byte, keeps equal payloads apart and leaves no key', async () => {
    await add(hold, [payload(2), payload(1), payload(1), payload(3, 'other')]);
    expect(await listHolds(pillion)).toEqual([{ ...hold, size: 4 }]);
    expect(await release(hold, 1)).toEqual([1, 3]);
    expect(await release(hold, 10)).toEqual([3, 0]);
    expect(await queued()).toEqual([payload(2), payload(1), payload(1)]);
    expect(await queued('other')).toEqual([payload(3, 'other')]);
    expect(await redis.client.keys('pillion:*')).toEqual([]);
  });

  it('releases 20,000 jobs in bounded chunks', async () => {
    const all = payloads(20_000);
    for (let at = 0; at < all.length; at += 1000) await add(hold, all.slice(at, at + 1000));
    for (let left = 19_500; left >= 0; left -= 500) expect(await release(hold, 20_000)).toEqual([500, left]);
    expect(await queued()).toEqual(all);
  });

  it('loses no job behind one whose cookie cannot be read', async () => {
    await redis.client.mset('pillion:duplicate:a', 'not a hash', 'queue:broken', 'not a list');
    await add(hold, [payload(1).replace('{', '{"idempotency_key":"pillion:duplicate:a",'), payload(2, 'broken')]);
    expect(await release(hold, 2)).toEqual([1, 1, expect.stringContaining('the queue broken')]);
    expect(await listHolds(pillion)).toEqual([{ ...hold, size: 1 }]);
  });

  it('keeps the jobs of a queue that has the wrong type, and releases the others', async () => {
    await redis.client.set('queue:broken', 'text');
    await add(hold, [payload(1, 'broken'), payload(2), payload(3)]);
    expect(await release(hold, 2)).toEqual([1, 2, expect.stringMatching(/the queue broken: .*WRONGTYPE/)]);
    expect(texts(await readHeld(pillion, hold))).toEqual([payload(3), payload(1, 'broken')]);
  });

  it('deletes and moves jobs that have shifted since they were read, and passes over those that left', async () => {
    await add(hold, payloads(5));
    const { jobs } = new Admin(pillion);
    const handles = (await jobs.list(`held:${kind}:7`)).jobs.map(({ handle }) => handle);
    await release(hold, 1);
    expect(await jobs.delete([handles[0], handles[2], handles[4]])).toMatchObject({ changed: 2 });
    expect(await jobs.move([handles[3], handles[1]], 'new')).toMatchObject({ changed: 2 });
    await release(hold, 10);
    expect(await queued('new')).toEqual([payload(1, 'new'), payload(3, 'new')]);
  });

  it('pages through every job that stays held while others are released', async () => {
    await add(hold, payloads(450));
    const seen = [];
    for await (const page of pagesOfHeld(pillion, hold)) {
      seen.push(...texts(page));
      await release(hold, 10);
    }
    expect(seen).toEqual(expect.arrayContaining(payloads(450).slice(30)));
  });
});

it('releases what another program pushed to a buffer, and sends the unreadable to the fallback queue', async () => {
  await redis.client.rpush('pillion:held:maintenance:7', 'null', payload(1));
  await redis.client.sadd('pillion:holds:maintenance', '7', 'expired');
  expect(await listHolds(pillion)).toEqual([{ kind: 'maintenance', name: '7', size: 2 }]);
  await release({ kind: 'maintenance', name: '7' }, 10);
  expect([await queued('own'), await queued()]).toEqual([['null'], [payload(1)]]);
});

it.each([
  ['A::B', undefined],
  ['a/b%2F', ''],
  ['a', 'b/c'],
])('reads the worker %j and the key %j back from the name of their limit', (worker, key) => {
  expect(parseLimitName(limitName(worker, key))).toEqual({ worker, key });
});
