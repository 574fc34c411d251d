// What a job does, by the name in `settings.job`. ../sidekiq/worker.rb has those that Sidekiq runs.
const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { clock, report, settings } = require('./runtime');

let started = false;
let finished = 0;
let gateIsOpen = false;
const waits = [];

function start() {
  if (!started) report('first');
  started = true;
}

function finish() {
  if (++finished === settings.jobs) report('last');
}

const JOBS = {
  async count() {
    start();
    finish();
  },

  async pause(_text, index) {
    start();
    if (index % settings.pauseEvery === 0) await sleep(settings.jobMs);
    finish();
  },

  async fail() {
    start();
    finish();
    throw new Error('This job always fails');
  },

  async gated() {
    while (!(gateIsOpen ||= fs.existsSync(settings.gateFile))) await sleep(10);
  },

  async occupy(_text, _index, { due }) {
    if (due === undefined) return;
    report('started', clock() - due);
    await sleep(settings.jobMs);
  },

  async time(_text, index, { due }) {
    if (due === undefined) start();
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
