/**
 * A process moves due jobs from Sidekiq's `schedule` to a queue that it does not serve. The clock starts when that queue
 * is first seen to grow, so neither start-up nor the wait for a poll counts.
 */
module.exports = async function promote(trial, { jobs }) {
  const { redis } = trial;
  await trial.produce('fill', { delaySeconds: 1 });
  await trial.until(async () => (await redis.zcount('schedule', '-inf', Date.now() / 1000)) === jobs, { everyMs: 50 });

  const redisCpu = await trial.meterRedisCpu();
  const worker = trial.startWorker({ job: 'count', queues: ['elsewhere'] });
  const rate = await trial.rateOfFall(async () => jobs - (await redis.llen('queue:bench')), jobs);
  return { rate, redisCpu: (await redisCpu()) / jobs, memory: worker.peakMemory() };
};
