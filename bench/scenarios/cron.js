const fs = require('node:fs');
const path = require('node:path');
const { quantile } = require('../harness/figures');
const idle = require('./idle');

const PERIOD_MS = 5000;

/**
 * A process has `entries` cron entries. With `due`, all share one tick every five seconds, and the figures are how late
 * its jobs start. Otherwise all are yearly, and the figures are those of an idle process.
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
  if (!due) return idle(trial, { seconds, options: { cronFile } });

  const worker = trial.startWorker({ job: 'tick', jobs: 3 * entries, options: { cronFile } });
  const { value: waits } = await worker.next('last');
  const lateness = waits.slice(entries);
  return { p50: quantile(lateness, 0.5), p99: quantile(lateness, 0.99) };
};
