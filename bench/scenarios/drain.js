const { perSecond } = require('../harness/figures');
const { openSlowLink } = require('../harness/slow-link');

/**
 * One worker process empties a backlog. The clock starts with the first job, which leaves every contender's start-up
 * out, and stops when the last has run and Redis holds none as waiting or running.
 */
module.exports = async function drain(trial, { jobs, job = 'count', addedLatencyMs }) {
  await trial.produce('fill');
  const link = addedLatencyMs ? await openSlowLink(trial.redisUrl, addedLatencyMs) : undefined;
  try {
    const redisCpu = await trial.meterRedisCpu();
    const worker = trial.startWorker({ job, redisUrl: link?.url ?? trial.redisUrl });
    const first = await worker.next('first');
    await worker.next('last');
    await trial.until(async () => (await trial.unfinished()) === 0);
    const rate = perSecond(jobs, performance.now() - first.at);
    return { rate, redisCpu: (await redisCpu()) / jobs, memory: worker.peakMemory() };
  } finally {
    link?.close();
  }
};
