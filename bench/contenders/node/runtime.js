// What every Node contender's worker and producer begin with. ../sidekiq/runtime.rb is its twin.
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');

const settings = JSON.parse(process.env.BENCH_SETTINGS);

/** Loads a package from the contender's installation, never from the checkout. */
const installed = createRequire(path.resolve('package.json'));

function report(event, value) {
  fs.writeFileSync(3, `${JSON.stringify([event, value])}\n`);
}

/** Milliseconds on a clock that all processes of the machine share. */
const clock = () => Number(process.hrtime.bigint()) / 1e6;

/** When this program began, before it loaded the contender's package. */
const loadedAt = clock();

module.exports = { clock, installed, loadedAt, report, settings };
