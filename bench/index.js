// The benchmark's command line. docs/performance.md gives the method.
const { InvalidArgumentError, program } = require('commander');
const { Bench } = require('./harness/bench');
const { markdown } = require('./harness/markdown');
const { summarize, writeResults } = require('./harness/report');
const { rows } = require('./harness/rows');

function parseRuns(value) {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(value);
}

async function main(names, options) {
  const unknown = names.find((name) => !rows.has(name));
  if (unknown) program.error(`There is no row "${unknown}". Choose from: ${[...rows.keys()].join(', ')}.`);

  const bench = await Bench.open(options);
  try {
    const results = [];
    for (const name of names.length > 0 ? names : rows.keys()) {
      const row = rows.get(name);
      console.error(`\n${row.title}`);
      const began = performance.now();
      const entries = await bench.measure(row);
      results.push({ ...summarize(name, row, entries), seconds: (performance.now() - began) / 1000 });
    }
    const report = { ...(await bench.conditions()), rows: results };
    console.log(`\n${markdown(report)}`);
    console.error(`Wrote ${writeResults(report).join(', ')} after ${Math.round(process.uptime())} s`);
    if (results.some(({ failed }) => failed.length > 0)) process.exitCode = 1;
  } finally {
    await bench.close();
  }
}

program
  .name('npm run bench --')
  .description('Measures Pillion, Sidekiq, BullMQ and Bee-Queue side by side on a throwaway Redis.')
  .argument('[rows...]', `the rows to run (default: all): ${[...rows.keys()].join(', ')}`)
  .option('--quick', 'one small run of each, to check that the rows work')
  .option('--runs <n>', 'runs to take the median of (default: 1 or 3, by the row)', parseRuns)
  .action(main);

module.exports = { program };
