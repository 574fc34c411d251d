const { perSecond } = require('../harness/figures');

/** One process enqueues for a fixed time after a warm-up, from `callers` loops, `bulk` jobs a call or one. */
module.exports = async function enqueue(trial) {
  const redisCpu = await trial.meterRedisCpu();
  const { warmUpJobs, jobs, milliseconds } = await trial.produce('flood');
  const total = warmUpJobs + jobs;
  const figures = { rate: perSecond(jobs, milliseconds), redisCpu: (await redisCpu()) / total };

  const stored = await trial.unfinished();
  if (stored !== total) throw new Error(`${total} jobs were enqueued, but Redis holds ${stored}`);
  return figures;
};
