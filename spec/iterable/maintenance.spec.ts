import { eventually } from '../support';
import { INITIALIZATION, MAINTENANCE, useOrganizations } from '../support/organizations';
import { defineIterable } from './support';

const { redis, postgres, instance, serve, setState, buffered } = useOrganizations();

/** Runs a job of five items for organization 7, which calls `during[item]` in the course of that item. */
async function iterate(during: Record<number, () => Promise<unknown>>) {
  const items: number[] = [];
  const Worker = defineIterable({ eachIteration: (item) => (items.push(item), during[item]?.()) });
  const pillion = instance({ workers: [Worker] });
  await serve(pillion);
  const jid = (await pillion.enqueue(7, 5, Worker))!;
  return { pillion, jid, items };
}

test('the item that runs as maintenance begins is the last, though no process is told, and the rest follow after', async () => {
  const { pillion, jid, items } = await iterate({
    1: () => setState(7, INITIALIZATION),
    2: () => setState(8, MAINTENANCE),
    3: () => setState(7, MAINTENANCE),
  });
  expect(JSON.parse((await buffered(7, 1))[0])).toMatchObject({ jid });
  expect(items).toEqual([1, 2, 3]);
  expect(await pillion.longJobs.progressOf(jid)).toMatchObject({ cursor: 3, executions: 1 });

  await pillion.maintenance.finish(7);
  await eventually(() => expect(items).toEqual([1, 2, 3, 4, 5]));
});

test('when the state cannot be read, no further item runs and no retry is spent', async () => {
  const { pillion, jid, items } = await iterate({
    2: () => postgres.client.query('ALTER TABLE organizations RENAME TO elsewhere'),
  });
  const entry = await eventually(async () => JSON.parse((await redis.client.zrange('schedule', 0, -1))[0]));
  expect(entry).not.toHaveProperty('retry_count');
  expect(items).toEqual([1, 2]);
  expect(await pillion.longJobs.progressOf(jid)).toMatchObject({ cursor: 2 });
});
