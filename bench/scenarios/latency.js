const { quantile } = require('../harness/figures');

/**
 * Another process enqueues one job at a time for an idle worker. Each carries the moment at which it should start: that
 * of the call, plus `delaySeconds`. The first fifth warms both processes up and is left out.
 *
 * With a `backlog` the worker is busy with that many no-ops instead, and the timed jobs go to a queue ahead of theirs.
 */
module.exports = async function latency(trial, { jobs, backlog }) {
  await trial.produce('fill', { jobs: backlog ?? 1, delaySeconds: 0 });
  const worker = trial.startWorker({ job: 'time', queues: backlog && ['urgent', 'bench'] });
  await worker.next('first');

  await trial.produce('trickle', { queues: backlog && ['urgent'] });
  const { value: samples } = await worker.next('last');
  if (backlog && (await trial.unfinished()) === 0) throw new Error('The backlog ran out before the last urgent job');
  const waits = samples.filter(([index]) => index >= jobs / 5).map(([, milliseconds]) => milliseconds);
  return { p50: quantile(waits, 0.5), p99: quantile(waits, 0.99) };
};
