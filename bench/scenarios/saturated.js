const fs = require('node:fs');
const path = require('node:path');

const HOLD = 'pillion:held:concurrency_limit:BenchWorker';
const SAMPLE_JOBS = 5000;

/**
 * The first jobs fill a cap and stay, so the whole backlog moves to the hold. Then jobs become no-ops, and a sample of
 * them is timed through the cap while the rest wait.
 */
module.exports = async function saturated(trial, { jobs, workerOptions: { concurrencyLimit } }) {
  const { redis } = trial;
  const gateFile = path.join(fs.mkdtempSync(path.join(trial.folder, 'saturated-')), 'gate');
  const waiting = jobs - concurrencyLimit;
  await trial.produce('fill');
  const worker = trial.startWorker({ job: 'gated', gateFile });
  const holdRate = await trial.rateOfFall(async () => waiting - (await redis.zcard(HOLD)), waiting);

  const sample = Math.min(SAMPLE_JOBS, waiting / 2);
  const redisCpu = await trial.meterRedisCpu();
  fs.writeFileSync(gateFile, '');
  const rate = await trial.rateOfFall(() => redis.zcard(HOLD), waiting, waiting - sample);
  return { holdRate, rate, redisCpu: (await redisCpu()) / sample, memory: worker.peakMemory() };
};
