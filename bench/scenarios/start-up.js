/** A new process loads the package and enqueues one job. Then a worker process is started, and runs it. */
module.exports = async function startUp(trial) {
  const firstEnqueue = await trial.produce('first');
  const began = performance.now();
  const { at } = await trial.startWorker({ job: 'count' }).next('first');
  return { firstEnqueue, firstJob: at - began };
};
