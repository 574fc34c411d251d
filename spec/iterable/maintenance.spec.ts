import { createGate, eventually } from '../support';
import { INITIALIZATION, MAINTENANCE, useOrganizations } from '../support/organizations';
import { defineIterable } from './support';

const { redis, postgres, instance, serve, setState, buffered } = useOrganizations();

/** Runs a job of five items for organization 7, which calls `during[item]` in the course of that item. */
async function iterate(during: Record<number, () => Promise<unknown>>) {
  const items: number[] = [];
  const Worker = defineIterable({ eachIteration: (item) => (items.push(item), during[item]?.()) });
  const pillion = instance({ workers: [Worker] });
  await serve(pillion);
  const queries = jest.spyOn(pillion.database.primary, 'query');
  const jid = (await pillion.enqueue(7, 5, Worker))!;
  return { pillion, jid, items, queries };
}

test('items cost no query while the organization is not on the gate', async () => {
  await setState(8, MAINTENANCE);
  const { items, queries } = await iterate({});
  await eventually(() => expect(items).toEqual([1, 2, 3, 4, 5]));
  expect(queries).not.toHaveBeenCalled();
});

test('the all-clear waits for the running item, and none follows it, though the gate was never told', async () => {
  const item = createGate();
  const { pillion, items } = await iterate({ 2: () => item.opened });
  await eventually(() => expect(items).toEqual([1, 2]));
  await setState(7, MAINTENANCE);

  const standings: string[] = [];
  await instance().maintenance.wait(7, {
    onProgress([{ standing }]) {
      standings.push(standing);
      if (standing === 'busy') item.open();
    },
  });
  expect(standings.slice(-2)).toEqual(['busy', 'clear']);
  await buffered(7, 1);
  expect([items, pillion.errors]).toEqual([[1, 2], []]);
});

test('the item that runs as maintenance is confirmed is the last, though no process is told, and the rest follow after', async () => {
  await setState(7, INITIALIZATION);
  const { pillion, jid, items } = await iterate({
    2: () => setState(8, MAINTENANCE),
    3: () => setState(7, MAINTENANCE),
  });
  expect(JSON.parse((await buffered(7, 1))[0])).toMatchObject({ jid });
  expect(items).toEqual([1, 2, 3]);
  expect(await pillion.longJobs.progressOf(jid)).toMatchObject({ cursor: 3, executions: 1 });

  await pillion.maintenance.finish(7);
  await eventually(() => expect(items).toEqual([1, 2, 3, 4, 5]));
});

test('a job that is buffered before it can continue keeps its cursor for 180 days, and a new one gets no state', async () => {
  await setState(7, MAINTENANCE);
  const Worker = defineIterable({});
  const pillion = instance({ workers: [Worker] });
  const [crashed, fresh] = [await pillion.enqueue(7, 5, Worker), await pillion.enqueue(7, 6, Worker)];
  await redis.client.multi().hset(`it-${crashed}`, { ex: 1, c: 2, rt: 1 }).expire(`it-${crashed}`, 60).exec();
  await serve(pillion);
  await buffered(7, 2);

  expect((await redis.client.ttl(`it-${crashed}`)) / 86_400).toBeCloseTo(180);
  expect(await pillion.longJobs.progressOf(crashed)).toMatchObject({ cursor: 2, executions: 1 });
  expect(await pillion.longJobs.progressOf(fresh)).toBeUndefined();
});

test('when the state cannot be read, no further item runs and no retry is spent', async () => {
  await setState(7, INITIALIZATION);
  const { pillion, jid, items } = await iterate({
    2: () => postgres.client.query('ALTER TABLE organizations RENAME TO elsewhere'),
  });
  const entry = await eventually(async () => JSON.parse((await redis.client.zrange('schedule', 0, -1))[0]));
  expect(entry).not.toHaveProperty('retry_count');
  expect(items).toEqual([1, 2]);
  expect(await pillion.longJobs.progressOf(jid)).toMatchObject({ cursor: 2 });
});
