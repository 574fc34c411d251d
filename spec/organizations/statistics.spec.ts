import { eventually, startPostgres, useRedis } from '../support';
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
  const startedAt = performance.now();
  await Promise.all(instances.map((pillion) => pillion.start()));
  await eventually(async () =>
    (await statements()).some(({ query, calls }) => query.startsWith('LISTEN') && calls === 3),
  );
  await Promise.all(instances.map(({ organizations }) => organizations.stateOf('1')));
  await eventually(() => instances.every(({ organizations }) => organizations.gate.isFresh));
  await client.query('SELECT pg_stat_statements_reset()');

  let pushed = 0;
  const reloadWhileJobsRun = async () => {
    const jobs = Array.from({ length: 20 }, () => payloadOf(pushed, { 'meta.organization_id': ++pushed }));
    await redis.client.lpush('queue:pillion', ...jobs);
    return (await statements()).reduce((sum, { calls }) => sum + calls, 0) >= 3;
  };
  await eventually(reloadWhileJobsRun, { timeout: 50_000, interval: 200 });
  await eventually(() => ran === pushed);

  expect(performance.now() - startedAt).toBeGreaterThan(30_000);
  expect(await statements()).toEqual([{ query: expect.stringContaining('WHERE "state" IN ($1, $2)'), calls: 3 }]);
}, 90_000);
