const { Client } = require('pg');
const { startPostgresServer } = require('../../bin/setup/postgres');
const drain = require('./drain');

const [ACTIVE, MAINTENANCE] = [4, 6];
const IN_MAINTENANCE = 1000;

/** Jobs of organizations that are active, while a thousand others are in maintenance. */
async function drainBeside(trial, settings, database) {
  await database.query('UPDATE organizations SET state = $1 WHERE id <= $2', [ACTIVE, settings.organizations]);
  return drain(trial, settings);
}

/**
 * One process buffers the backlog. Then maintenance ends, and another returns it to a queue that it does not serve.
 * The clock starts when that queue is first seen to grow.
 */
async function release(trial, { jobs }, database) {
  const { redis } = trial;
  await trial.produce('fill');
  const buffering = trial.startWorker({ job: 'count' });
  const holdRate = await trial.rateOfFall(() => redis.llen('queue:bench'), jobs);
  await trial.until(async () => (await trial.unfinished()) === 0);
  const bufferingMemory = buffering.peakMemory();
  await buffering.kill('SIGTERM');
  await database.query('UPDATE organizations SET state = $1', [ACTIVE]);

  const redisCpu = await trial.meterRedisCpu();
  const worker = trial.startWorker({ job: 'count', queues: ['elsewhere'] });
  const rate = await trial.rateOfFall(async () => jobs - (await redis.llen('queue:bench')), jobs);
  const memory = bufferingMemory && Math.max(bufferingMemory, worker.peakMemory());
  return { holdRate, rate, redisCpu: (await redisCpu()) / jobs, memory };
}

/** Measures `settings.measure` with the jobs spread over `settings.organizations`, whose states are in PostgreSQL. */
module.exports = async function organizations(trial, settings) {
  const postgres = await startPostgresServer();
  const database = new Client(postgres.url);
  try {
    await database.connect();
    await database.query('CREATE TABLE organizations (id bigint PRIMARY KEY, state smallint)');
    await database.query('INSERT INTO organizations SELECT generate_series(1, $1), $2', [
      settings.organizations + IN_MAINTENANCE,
      MAINTENANCE,
    ]);
    trial.settings = { ...settings, options: { database: { url: postgres.url }, organizations: true } };
    return await { drainBeside, release }[settings.measure](trial, settings, database);
  } finally {
    await database.end();
    await postgres.remove();
  }
};
