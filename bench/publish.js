// `npm run bench:docs`: puts one run's tables and chart into docs/performance.md.
const fs = require('node:fs');
const path = require('node:path');
const { program } = require('commander');
const { chart } = require('./harness/chart');
const { markdown } = require('./harness/markdown');
const { RESULTS } = require('./harness/report');
const { rows } = require('./harness/rows');

const DOCS = path.join(__dirname, '..', 'docs');
const PAGE = path.join(DOCS, 'performance.md');
const CHART = 'performance.svg';
const [BEGIN, END] = [
  '<!-- Begin: written by `npm run bench:docs` -->',
  '<!-- End: written by `npm run bench:docs` -->',
];

function readWholeRun(file) {
  if (!fs.existsSync(file)) program.error(`There is no ${file}. Run \`npm run bench\` first.`);
  const report = JSON.parse(fs.readFileSync(file, 'utf8'));
  if (report.quick) program.error(`${file} is from a quick run. Run \`npm run bench\` without --quick.`);
  const missing = [...rows.keys()].filter((name) => !report.rows.some((row) => row.name === name));
  if (missing.length > 0) program.error(`${file} lacks ${missing.join(', ')}. Run \`npm run bench\` with every row.`);
  return report;
}

function publish(file = path.join(RESULTS, 'results.json')) {
  const report = readWholeRun(file);
  const page = fs.readFileSync(PAGE, 'utf8');
  const [begin, end] = [page.indexOf(BEGIN), page.indexOf(END)];
  if (begin < 0 || end < begin) program.error(`${PAGE} needs the line ${BEGIN}, and after it ${END}`);

  const section = `${BEGIN}\n\n![The rates in the table below, as bars](${CHART})\n\n${markdown(report)}\n`;
  fs.writeFileSync(path.join(DOCS, CHART), chart(report));
  fs.writeFileSync(PAGE, page.slice(0, begin) + section + page.slice(end));
  console.error(`Wrote docs/performance.md and docs/${CHART}`);
}

program
  .name('npm run bench:docs --')
  .description("Rewrites the results in docs/performance.md, and its chart, from one whole run's JSON.")
  .argument('[file]', 'the run (default: bench/results/results.json)')
  .action(publish)
  .parse();
