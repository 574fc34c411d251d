const { setTimeout: sleep } = require('node:timers/promises');

const SETTLE_MS = 1000;

/** What a process with nothing to do costs: its share of a core, and Redis's commands, those in scripts included. */
module.exports = async function idle(trial, { seconds, options }) {
  const commands = async () => Number(/total_commands_processed:(\d+)/.exec(await trial.redis.info('stats'))[1]);
  const worker = trial.startWorker({ job: 'count', options });
  await trial.untilRegistered(1);
  await sleep(SETTLE_MS);

  const [commandsBefore, cpuBefore] = [await commands(), worker.cpuSeconds()];
  await sleep(seconds * 1000);
  worker.throwIfCrashed();
  return {
    cpu: cpuBefore && ((worker.cpuSeconds() - cpuBefore) / seconds) * 100,
    commands: ((await commands()) - commandsBefore) / seconds,
  };
};
