const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { quantile } = require('../harness/figures');

const PERIOD_MS = 5000;

/**
 * A process has `entries` cron entries. With `due`, all share one tick every five seconds, and the figures are how late
 * its jobs start. Otherwise all are yearly, and the figure is how many commands Redis gets meanwhile.
 */
module.exports = async function cron(trial, { entries, due, seconds }) {
  const cronOf = (index) =>
    due ? `*/${PERIOD_MS / 1000} * * * * *` : `${index % 60} ${index % 24} L 2 * Europe/Berlin`;
  const schedule = Array.from({ length: entries }, (_, index) => ({
    name: `entry_${index}`,
    class: 'BenchWorker',
    cron: cronOf(index),
    args: [PERIOD_MS],
    date_as_argument: true,
  }));
  const cronFile = path.join(trial.folder, 'schedule.yml');
  fs.writeFileSync(cronFile, JSON.stringify(schedule));
  const worker = trial.startWorker({ job: 'tick', jobs: 3 * entries, options: { cronFile } });

  if (due) {
    const { value: waits } = await worker.next('last');
    const lateness = waits.slice(entries);
    return { p50: quantile(lateness, 0.5), p99: quantile(lateness, 0.99) };
  }

  const commands = async () => Number(/total_commands_processed:(\d+)/.exec(await trial.redis.info('stats'))[1]);
  await trial.until(() => trial.redis.scard('processes'), { everyMs: 50 });
  const before = await commands();
  await sleep(seconds * 1000);
  return { commands: ((await commands()) - before) / seconds };
};
