import {
  createInstance,
  defineWorker,
  eventually,
  freePort,
  startPillion,
  startPostgres,
  startProxy,
  tempProject,
  useRedis,
} from '../../support';

const redis = useRedis();
let primary: Awaited<ReturnType<typeof startPostgres>>;
let replica: typeof primary;

beforeAll(async () => {
  primary = await startPostgres();
  await primary.client.query('CREATE TABLE notes (id serial PRIMARY KEY)');
  replica = await startPostgres({ replicaOf: primary });
});

const write = async () => (await primary.client.query('INSERT INTO notes DEFAULT VALUES RETURNING id')).rows[0].id;
const one = async (server, sql, values?) => (await server.client.query(`SELECT ${sql} AS it`, values)).rows[0].it;
const onPort = (server, port) => server.url.replace(`:${server.port}/`, `:${port}/`);

async function catchUp() {
  await replica.client.query('SELECT pg_wal_replay_resume()');
  const location = await one(primary, 'pg_current_wal_insert_lsn()');
  // A commit flushes whatever the primary has logged on its own.
  await write();
  await eventually(() => one(replica, 'pg_last_wal_replay_lsn() >= $1', [location]));
}

async function pauseReplay() {
  await catchUp();
  await replica.client.query('SELECT pg_wal_replay_pause()');
  await eventually(() => one(replica, "pg_get_wal_replay_pause_state() = 'paused'"));
}

const READ = 'SELECT pg_is_in_recovery() AS "onReplica", (SELECT max(id) FROM notes) AS newest';

function setUp(workerOptions, options = {}) {
  const reads = [];
  const Worker = defineWorker(async function () {
    const { rows } = await this.databasePool.query(READ);
    reads.push({ ...rows[0], attempt: this.job.attempt, strategy: this.job.logFields?.load_balancing_strategy });
  }, workerOptions);
  const database = { url: primary.url, replicas: [replica.url] };
  const pillion = createInstance({ redis: redis.url, workers: [Worker], database, ...options });
  const firstRead = () => eventually(() => reads[0] ?? false);
  const run = () => pillion.start().then(firstRead);
  return { pillion, jobs: Worker.via(pillion), reads, firstRead, run };
}

const queued = async () => JSON.parse(await redis.client.lindex('queue:pillion', 0));
const deferrals = ({ logs }) => logs.filter((line) => line.job_deferred_by === 'data_consistency');

it("records the primary's location in GitLab's fields, after each write", async () => {
  const { jobs } = setUp({ dataConsistency: 'delayed' });
  const enqueues = Array.from({ length: 20 }, async () => {
    await write();
    return jobs.performAsync(await one(primary, 'pg_current_wal_lsn()'));
  });
  await Promise.all(enqueues);
  for (const json of await redis.client.lrange('queue:pillion', 0, -1)) {
    const job = JSON.parse(json);
    expect(job).toMatchObject({ wal_location_sources: { main: 'primary' }, worker_data_consistency: 'delayed' });
    expect(await one(primary, '$1::pg_lsn >= $2::pg_lsn', [job.wal_locations.main, job.args[0]])).toBe(true);
  }
});

it('asks once for the enqueues of one tick, and keeps their order', async () => {
  const { pillion, jobs } = setUp({ dataConsistency: 'sticky' });
  const query = jest.spyOn(pillion.database.primary, 'query');
  const jids = await Promise.all([jobs.performAsync(), jobs.performBulk([[], []]), jobs.performAsync()]);
  expect(query).toHaveBeenCalledTimes(1);
  const inQueue = await redis.client.lrange('queue:pillion', 0, -1);
  expect(inQueue.reverse().map((json) => JSON.parse(json).jid)).toEqual(jids.flat());
});

it('close() waits for an enqueue that is still asking for the location', async () => {
  const { pillion, jobs } = setUp({ dataConsistency: 'sticky' });
  void jobs.performAsync();
  await pillion.close();
  expect(await queued()).toHaveProperty('wal_locations');
});

it.each(['always', undefined])('gives the primary to %s, and records nothing', async (dataConsistency) => {
  const { jobs, run } = setUp({ dataConsistency });
  await jobs.performAsync();
  expect(await queued()).not.toHaveProperty('wal_locations');
  expect(await run()).toMatchObject({ onReplica: false });
});

it.each(['sticky', 'delayed'])('gives %s a replica that has caught up', async (dataConsistency) => {
  const { pillion, jobs, run } = setUp({ dataConsistency });
  await jobs.performAsync();
  await catchUp();
  expect(await run()).toMatchObject({ onReplica: true, strategy: 'replica' });
  await eventually(async () =>
    expect(await pillion.metrics.registry.metrics()).toMatch(/load_balancing_count{.*strategy="replica"} 1\n/),
  );
});

it('counts a replica as caught up when the WAL ends with a page', async () => {
  const { jobs, run } = setUp({ dataConsistency: 'sticky' });
  await catchUp();
  // The primary logs something of its own now and then, which spoils an attempt.
  await eventually(async () => {
    await redis.client.del('queue:pillion');
    await primary.client.query('SELECT pg_switch_wal()');
    await jobs.performAsync();
    return (await queued()).wal_locations.main.endsWith('000028');
  });
  const location = (await queued()).wal_locations.main;
  await eventually(() => one(replica, 'pg_last_wal_replay_lsn() + 40 >= $1', [location]));
  expect(await run()).toMatchObject({ onReplica: true });
});

it('lets a job that reads a replica write through primaryPool', async () => {
  const roles = [];
  const Worker = defineWorker(
    async function () {
      for (const pool of [this.databasePool, this.primaryPool]) roles.push((await pool.query(READ)).rows[0].onReplica);
    },
    { dataConsistency: 'sticky' },
  );
  const { pillion } = setUp({}, { workers: [Worker] });
  await Worker.via(pillion).performAsync();
  await catchUp();
  await pillion.start();
  await eventually(() => expect(roles).toEqual([true, false]));
});

describe('while replay is paused', () => {
  beforeEach(pauseReplay);

  it('gives sticky the primary at once', async () => {
    const { pillion, jobs, run } = setUp({ dataConsistency: 'sticky' });
    const newest = await write();
    await jobs.performAsync();
    expect(await run()).toMatchObject({ onReplica: false, newest, strategy: 'primary' });
    expect(deferrals(pillion)).toEqual([]);
  });

  it('defers delayed once, spending no retry, and then gives it the primary', async () => {
    const { pillion, jobs, run } = setUp({ dataConsistency: 'delayed', retry: false });
    const newest = await write();
    await jobs.performAsync();
    expect(await run()).toEqual({ onReplica: false, newest, attempt: 1, strategy: 'primary' });
    expect(deferrals(pillion)).toMatchObject([{ load_balancing_strategy: 'retry' }]);
  });

  it.each(['none', 'until_executing', 'until_executed'])(
    'gives delayed the replica if that catches up during the deferral, with deduplicate: %s',
    async (deduplicate) => {
      const { pillion, jobs, firstRead } = setUp({ dataConsistency: 'delayed', deduplicate }, { scheduler: false });
      await write();
      await jobs.performAsync();
      await pillion.start();
      await eventually(async () => (await redis.client.zcard('schedule')) === 1);
      await catchUp();
      await redis.client.lpush('queue:pillion', (await redis.client.zpopmin('schedule'))[0]);
      expect(await firstRead()).toMatchObject({ onReplica: true, strategy: 'replica_retried' });
    },
  );

  it.each([undefined, {}, { main: 'nonsense' }, { ci: '0/1' }, '0/1'])(
    'gives the primary to a job whose wal_locations is %j',
    async (wal_locations) => {
      await redis.client.lpush('queue:pillion', JSON.stringify({ class: 'SpecWorker', args: [], wal_locations }));
      const read = await setUp({ dataConsistency: 'delayed' }).run();
      expect(read).toMatchObject({ onReplica: false, strategy: 'primary_no_wal' });
    },
  );
});

describe.each(['until_executing', 'until_executed'])('a duplicate dropped by %s', (deduplicate) => {
  /** The replica has the first job's write, and lacks its duplicate's. */
  async function absorbLaterWrite(options = {}) {
    const parts = setUp({ dataConsistency: 'sticky', deduplicate }, options);
    await parts.jobs.performAsync();
    await pauseReplay();
    const newest = await write();
    expect(await parts.jobs.performAsync()).toBeNull();
    return { ...parts, newest };
  }

  it('advances the location of the job that stays, and never moves it back', async () => {
    const { pillion, run, newest } = await absorbLaterWrite();
    expect(await pillion.push({ class: 'SpecWorker', args: [], wal_locations: { main: '0/F' } })).toBeNull();
    expect(await run()).toMatchObject({ onReplica: false, newest, strategy: 'primary' });
  });

  it('is not forgotten when the cookie is gone', async () => {
    const { run, newest } = await absorbLaterWrite();
    await redis.client.del((await queued()).idempotency_key);
    expect(await run()).toMatchObject({ onReplica: false, newest });
  });

  it('is not forgotten when the reply to the admission is lost', async () => {
    // Loads the script, so that the reply which is lost is not NOSCRIPT.
    const warmUp = setUp({ dataConsistency: 'sticky', deduplicate });
    await warmUp.jobs.performAsync();
    await warmUp.run();
    await warmUp.pillion.close();

    const proxy = await startProxy(redis.port);
    const { run, newest } = await absorbLaterWrite({ redis: proxy.url });
    const swallowed = proxy.swallowReply((request) => request.includes('"start_and_'));
    expect(await run()).toMatchObject({ onReplica: false, newest });
    await swallowed;
  });

  it('sends the job to the primary if it had no location itself', async () => {
    const { jobs, run } = setUp({ dataConsistency: 'sticky', deduplicate });
    await jobs.performAsync();
    await catchUp();
    expect(await jobs.via(createInstance({ redis: redis.url })).performAsync()).toBeNull();
    expect(await run()).toMatchObject({ onReplica: false, strategy: 'primary_no_wal' });
  });
});

it('passes over replicas that are down, silent or no replicas at all', async () => {
  const silent = await startProxy(replica.port);
  silent.halfOpen();
  const broken = [onPort(replica, await freePort()), onPort(replica, silent.port), primary.url];
  const { pillion, jobs, run } = setUp(
    { dataConsistency: 'delayed' },
    { database: { url: primary.url, replicas: [...broken, replica.url] } },
  );
  await jobs.performAsync();
  await catchUp();
  expect(await run()).toMatchObject({ onReplica: true });
  const warnings = pillion.logs.map(({ message }) => message).filter((message) => message.includes('left out'));
  expect(warnings).toEqual(['ECONNREFUSED', 'did not answer', 'is not a replica'].map(expect.stringContaining));
  expect(JSON.stringify(pillion.logs)).not.toContain(new URL(primary.url).password);
});

it('does not defer a job when no replica answers', async () => {
  const database = { url: primary.url, replicas: [onPort(replica, await freePort())] };
  const { pillion, jobs, run } = setUp({ dataConsistency: 'delayed' }, { database });
  await jobs.performAsync();
  expect(await run()).toMatchObject({ onReplica: false });
  expect(deferrals(pillion)).toEqual([]);
});

it('enqueues with no location, and one warning, when the primary is down', async () => {
  const database = { url: onPort(primary, await freePort()) };
  const { pillion, jobs } = setUp({ dataConsistency: 'sticky' }, { database });
  await jobs.performAsync();
  await jobs.performAsync();
  expect(await queued()).not.toHaveProperty('wal_locations');
  expect(pillion.logs).toMatchObject([{ severity: 'WARN', message: expect.stringContaining('no WAL location') }]);
});

it('never lets a delayed worker miss its own write, in three processes, as replay stops and starts', async () => {
  const cwd = tempProject({
    'workers.js': `
      const { ApplicationWorker, configure, worker } = require('pillion');
      configure({ database: ${JSON.stringify({ url: primary.url, replicas: [replica.url] })} });
      worker({ name: 'SpecWorker', featureCategory: 'specs', urgency: 'low', idempotent: true, dataConsistency: 'delayed' })(
        class extends ApplicationWorker {
          async perform(id) {
            const sql = 'SELECT pg_is_in_recovery() AS "onReplica", EXISTS (SELECT FROM notes WHERE id = $1) AS found';
            this.logger.info({ id, ...(await this.databasePool.query(sql, [id])).rows[0] }, 'read');
          }
        },
      );`,
  });
  const start = () => startPillion({ cwd, args: ['-r', './workers.js'], env: { REDIS_URL: redis.url } }).ready();
  const processes = await Promise.all([start(), start(), start()]);
  const reads = () => processes.flatMap(({ logs }) => logs.filter(({ message }) => message === 'read'));
  const { jobs } = setUp({ dataConsistency: 'delayed' });
  const ids = [];
  const writeAndEnqueue = async () => {
    for (let n = 0; n < 100; n++) await jobs.performAsync(ids[ids.push(await write()) - 1]);
  };

  for (let round = 0; round < 2; round++) {
    await pauseReplay();
    await writeAndEnqueue();
    await catchUp();
    await writeAndEnqueue();
    await pauseReplay();
    await writeAndEnqueue();
    await eventually(() => expect(reads()).toHaveLength(ids.length));
  }
  expect(reads().filter(({ found }) => !found)).toEqual([]);
  expect(new Set(reads().map(({ id }) => id))).toEqual(new Set(ids));
  expect(new Set(reads().map(({ onReplica }) => onReplica))).toEqual(new Set([true, false]));
});
