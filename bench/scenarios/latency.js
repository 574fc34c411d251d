const { quantile } = require('../harness/figures');

/**
 * Another process enqueues one job at a time for an idle worker. Each carries the moment at which it should start: that
 * of the call, plus `delaySeconds`. The first fifth warms both processes up and is left out.
 */
module.exports = async function latency(trial, { jobs }) {
  await trial.produce('fill', { jobs: 1, delaySeconds: 0 });
  const worker = trial.startWorker({ job: 'time' });
  await worker.next('first');

  await trial.produce('trickle');
  const { value: samples } = await worker.next('last');
  const waits = samples.filter(([index]) => index >= jobs / 5).map(([, milliseconds]) => milliseconds);
  return { p50: quantile(waits, 0.5), p99: quantile(waits, 0.99) };
};
