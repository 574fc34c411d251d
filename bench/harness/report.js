const fs = require('node:fs');
const path = require('node:path');
const { CONTENDERS } = require('./entries');
const { describeFigures, medians } = require('./figures');

const RESULTS = path.join(__dirname, '..', 'results');

function summarize(name, row, entries) {
  const figures = Object.fromEntries(Object.entries(entries).map(([label, { runs }]) => [label, medians(runs)]));
  const targets = row.targets.map((judge) => judge(figures));
  return { name, title: row.title, shown: row.shown ?? ['rate'], medians: figures, targets, entries };
}

function table(header, rows) {
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}

function contenderCells(row, figures) {
  return Object.keys(CONTENDERS).map((name) => describeFigures(row.medians[name] ?? {}, figures));
}

function verdicts(row) {
  return row.targets.map(({ goal, actual, met }) => `${goal}: ${met ? 'met' : 'MISSED'} (${actual})`).join('; ');
}

function markdown({ date, quick, machine, versions, rows }) {
  const names = Object.values(CONTENDERS);
  const results = rows.map((row) => [row.title, ...contenderCells(row, row.shown), verdicts(row)]);
  const costs = rows
    .filter((row) => row.shown.includes('rate'))
    .map((row) => [row.title, ...contenderCells(row, ['redisCpu', 'memory'])]);
  const sections = [
    `Medians of ${date.slice(0, 10)} on ${machine}. ${versions.join(', ')}.`,
    quick && 'This was a quick run: it shows that the rows work, and is too short to compare speeds.',
    table(['Work', ...names, "Pillion's targets"], results),
    costs.length > 0 && table(["Redis's CPU time per job, and the worker's peak memory", ...names], costs),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

/** Gives the paths that it wrote. */
function writeResults(report) {
  fs.mkdirSync(RESULTS, { recursive: true });
  return Object.entries({ json: JSON.stringify(report, null, 2), md: markdown(report) }).map(([extension, text]) => {
    const file = path.join(RESULTS, `results.${extension}`);
    fs.writeFileSync(file, text);
    return path.relative(process.cwd(), file);
  });
}

module.exports = { markdown, summarize, writeResults };
