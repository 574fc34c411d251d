import { eventually, onCleanup, startPostgres, useRedis } from '../support';
import { createInstance, defineWorker } from '../support/instance';
import { payloadOf } from '../support/organizations';

const redis = useRedis();

test('while nothing is in maintenance, Postgres sees one query per process per 30 seconds', async () => {
  const { url, client } = await startPostgres({ settings: { shared_preload_libraries: 'pg_stat_statements' } });
  await client.query('CREATE EXTENSION pg_stat_statements; CREATE TABLE organizations (id bigint, state int)');
  const statements = async () =>
    (await client.query(`SELECT query, calls::int FROM pg_stat_statements WHERE query NOT LIKE '%pg_stat%'`)).rows;

  let ran = 0;
  const workers = [defineWorker(() => ran++)];
  const options = { redis: redis.url, database: { url }, organizations: true, workers, logJobs: false };
  const instances = [1, 2, 3].map(() => createInstance(options));
  // The timers and `performance.now` go at the real pace, and can be put forward besides.
  jest.useFakeTimers({ advanceTimers: true, doNotFake: ['Date', 'nextTick', 'queueMicrotask', 'setImmediate'] });
  onCleanup(() => jest.useRealTimers());
  await Promise.all(instances.map((pillion) => pillion.start()));
  await eventually(async () =>
    (await statements()).some(({ query, calls }) => query.startsWith('LISTEN') && calls === 3),
  );
  await Promise.all(instances.map(({ organizations }) => organizations.stateOf('1')));
  await eventually(() => instances.every(({ organizations }) => organizations.gate.isFresh));
  await client.query('SELECT pg_stat_statements_reset()');

  let pushed = 0;
  async function runJobsUntil(seconds: number) {
    while (performance.now() < seconds * 1000) {
      const jobs = Array.from({ length: 5 }, () => payloadOf(pushed, { 'meta.organization_id': ++pushed }));
      await redis.client.lpush('queue:pillion', ...jobs);
      await eventually(() => ran === pushed, { interval: 1 });
      jest.advanceTimersByTime(250);
    }
  }
  const loadedBy = performance.now() / 1000;
  for (const rounds of [1, 2]) {
    await runJobsUntil(loadedBy + rounds * 30 + 10);
    const query = expect.stringContaining('WHERE "state" IN (');
    expect(await statements()).toEqual([{ query, calls: rounds * instances.length }]);
  }
});
