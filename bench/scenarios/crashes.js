const { setTimeout: sleep } = require('node:timers/promises');

/** Kills `kills` workers in turn in the middle of their jobs, lets one more finish, and counts what never ran to its end. */
module.exports = async function crashes(trial, { jobs, kills, jobMs }) {
  await trial.produce('fill');
  const workers = [];
  const startWorker = () => workers[workers.push(trial.startWorker({ job: 'wait' })) - 1];

  for (let kill = 0; kill < kills; kill++) {
    const worker = startWorker();
    await worker.next('finished');
    await sleep(jobMs * 2.5);
    await worker.kill('SIGKILL');
  }
  const survivor = startWorker();
  await trial.until(async () => (await trial.unfinished()) === 0, { everyMs: 100 });
  await survivor.kill('SIGTERM');

  const finished = workers.flatMap(({ reports }) => reports.map(({ value }) => value));
  const distinct = new Set(finished).size;
  return { lost: jobs - distinct, repeated: finished.length - distinct };
};
