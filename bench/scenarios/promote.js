const { perSecond } = require('../harness/figures');

/**
 * A process moves due jobs from Sidekiq's `schedule` to a queue that it does not serve. The clock starts when the set
 * is first seen to shrink, so neither start-up nor the wait for a poll counts.
 */
module.exports = async function promote(trial, { jobs }) {
  const { redis } = trial;
  await trial.produce('fill', { delaySeconds: 1 });
  await trial.until(async () => (await redis.zcount('schedule', '-inf', Date.now() / 1000)) === jobs, { everyMs: 50 });

  const redisCpu = await trial.meterRedisCpu();
  const worker = trial.startWorker({ job: 'count', queue: 'elsewhere' });
  let remaining;
  await trial.until(async () => (remaining = await redis.zcard('schedule')) < jobs);
  const began = performance.now();
  await trial.until(async () => (await trial.unfinished()) === jobs, { everyMs: 5 });
  const rate = perSecond(remaining, performance.now() - began);
  return { rate, redisCpu: (await redisCpu()) / jobs, memory: worker.peakMemory() };
};
