import { Gate } from '../../src/organizations/gate';
import { SharedReads } from '../../src/organizations/shared-reads';
import { eventually, onCleanup } from '../support';
import { MAINTENANCE, payloadOf, useOrganizations } from '../support/organizations';

/** A read whose calls stay open until the spec answers them. */
function manualReads<T>() {
  const calls: (PromiseWithResolvers<T> & { ids?: string[] })[] = [];
  const read = (ids?: string[]) => calls[calls.push({ ...Promise.withResolvers<T>(), ids }) - 1].promise;
  return { calls, read };
}

test('a list that was asked for before the gate expired is not kept, nor given to those who ask later', async () => {
  const { calls, read } = manualReads<string[]>();
  const gate = new Gate(read);
  const early = gate.load();
  gate.expire();
  const late = gate.load();
  await eventually(() => calls.length === 2);

  calls[1].resolve(['7']);
  expect(await late).toEqual(new Set(['7']));
  calls[0].resolve([]);
  await early;
  expect(gate.ids).toEqual(new Set(['7']));
});

test('callers share a read of rows, but none joins one that has begun', async () => {
  const { calls, read } = manualReads<Map<string, string>>();
  const reads = new SharedReads(read);
  const early = Promise.all([reads.read('7'), reads.read('7'), reads.read('8')]);
  await eventually(() => calls.length === 1);
  const late = reads.read('7');
  calls[0].resolve(new Map([['7', 'active']]));
  await eventually(() => calls.length === 2);
  calls[1].resolve(new Map([['7', 'maintenance']]));

  expect([await early, await late]).toEqual([['active', 'active', undefined], 'maintenance']);
  expect(calls.map(({ ids }) => ids)).toEqual([['7', '8'], ['7']]);
});

describe('with Postgres', () => {
  const { redis, postgres, instance, serve, listeners, project, setState, buffered } = useOrganizations();

  test('the list is every organization in state 5 or 6, however many', async () => {
    await postgres.client.query('INSERT INTO organizations SELECT n, n % 10 FROM generate_series(10, 25009) n');
    const ids = await instance().organizations.source.idsInMaintenance();
    expect(ids).toHaveLength(5000);
    expect(new Set(ids.map((id) => id.at(-1)))).toEqual(new Set(['5', '6']));
  });

  test('jobs that ask at once share one load, and one whose organization is not listed costs no query', async () => {
    await setState(8, MAINTENANCE);
    const pillion = instance();
    const queries = jest.spyOn(pillion.database.primary, 'query');
    const states = await Promise.all(Array.from({ length: 50 }, () => pillion.organizations.enforcedState('7')));
    expect(new Set(states)).toEqual(new Set([undefined]));
    expect(queries).toHaveBeenCalledTimes(1);

    await serve(pillion);
    queries.mockClear();
    await redis.client.lpush('queue:pillion', ...Array.from({ length: 500 }, (_, n) => payloadOf(n)));
    await eventually(() => pillion.ran.length === 500);
    expect(queries).not.toHaveBeenCalled();
  });

  test.each([
    ['is gone', 'DELETE FROM organizations'],
    ['is active again', 'UPDATE organizations SET state = 4'],
  ])('the job of a listed organization runs if its row %s', async (_, sql) => {
    await setState(7, MAINTENANCE);
    const pillion = instance();
    await serve(pillion);
    await postgres.client.query(sql);
    await pillion.enqueue(7, 'runs');

    await eventually(() => expect(pillion.ran).toEqual(['runs']));
    expect(pillion.organizations.gate.ids).toEqual(new Set(['7']));
  });

  test('a change that nobody announces counts after 30 seconds', async () => {
    const { organizations } = instance();
    await organizations.enforcedState('7');
    await setState(7, MAINTENANCE);
    expect(await organizations.enforcedState('7')).toBeUndefined();

    const now = performance.now.bind(performance);
    const clock = jest.spyOn(performance, 'now').mockImplementation(() => now() + 30_000);
    onCleanup(() => clock.mockRestore());
    expect(await organizations.enforcedState('7')).toBe('maintenance');
  });

  test('no job of an organization starts before the gate has loaded', async () => {
    const locker = await postgres.client.connect();
    onCleanup(() => locker.release());
    await locker.query('BEGIN; LOCK organizations; UPDATE organizations SET state = 6 WHERE id = 7');
    const pillion = instance();
    await pillion.enqueue(7, 'held');
    await pillion.enqueue(undefined, 'none');
    await pillion.start();
    await eventually(() => expect(pillion.ran).toEqual(['none']));

    await locker.query('COMMIT');
    await buffered(7, 1);
    expect(pillion.ran).toEqual(['none']);
  });

  // Each wait is well short of the gate's 30 seconds.
  const listed = (pillion, ...ids: string[]) =>
    eventually(() => expect([...pillion.organizations.gate.ids]).toEqual(ids), { timeout: 15_000 });

  test('a change made through Pillion reaches other processes, also after their connections were cut', async () => {
    const pillion = instance();
    await serve(pillion);
    await instance().maintenance.start(7);
    await listed(pillion, '7');

    await postgres.client.query(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'`);
    await instance().maintenance.cancel(7);
    await listed(pillion);
    await eventually(async () => (await listeners()) === 1);
    await instance().maintenance.start(8);
    await listed(pillion, '8');

    await pillion.close();
    await eventually(async () => expect(await listeners()).toBe(0));
  });

  test("with the trigger, anyone's change does", async () => {
    const setUp = project()('org', 'setup', '--trigger');
    await setUp.exited;
    expect(setUp.output).toMatch(/exists, and stays as it is.*\n.*triggers now announce/);
    const pillion = instance();
    await serve(pillion);

    await setState(7, MAINTENANCE);
    await listed(pillion, '7');
    await postgres.client.query('DELETE FROM organizations');
    await listed(pillion);
    await postgres.client.query('INSERT INTO organizations VALUES (9, 5)');
    await listed(pillion, '9');
  });
});
