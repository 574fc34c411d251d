/** Idle processes get a burst of no-ops, then slow jobs. The figure is from the enqueue of those to the last one's start. */
module.exports = async function burst(trial, { processes, slowJobs }) {
  const workers = Array.from({ length: processes }, () => trial.startWorker({ job: 'occupy' }));
  await trial.untilRegistered(processes);
  await trial.produce('burst');

  const waits = () => workers.flatMap(({ reports }) => reports.map(({ value }) => value));
  await trial.until(() => waits().length >= slowJobs, { everyMs: 50 });
  return { wait: Math.max(...waits()) };
};
