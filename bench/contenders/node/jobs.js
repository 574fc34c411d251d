// What a job does, by the name in `settings.job`. ../sidekiq/worker.rb has those that Sidekiq runs.
const { setTimeout: sleep } = require('node:timers/promises');
const { clock, report, settings } = require('./runtime');

let finished = 0;
const waits = [];

const JOBS = {
  async count() {
    finished++;
    if (finished === 1) report('first');
    if (finished === settings.jobs) report('last');
  },

  async time(_text, index, { due }) {
    if (due === undefined) report('first');
    else if (waits.push([index, clock() - due]) === settings.jobs) report('last', waits);
  },

  async tick(periodMs, enqueuedSeconds) {
    const due = Math.floor((enqueuedSeconds * 1000) / periodMs) * periodMs;
    if (waits.push(Date.now() - due) === settings.jobs) report('last', waits);
  },

  async wait(_text, index) {
    await sleep(settings.jobMs);
    report('finished', index);
  },
};

module.exports = { perform: JOBS[settings.job] };
