const fs = require('node:fs');
const path = require('node:path');
const { chart } = require('./chart');
const { describeFigures, medians } = require('./figures');
const { markdown } = require('./markdown');
const { SCRIPT_TARGET_MS } = require('./slow-scripts');

const RESULTS = path.join(__dirname, '..', 'results');
const ORDINARY_TEXT_BYTES = 1000;

/** The longest of all Pillion's runs in a row. It has a target only where payloads are ordinary. */
function longestScript(entries) {
  const own = entries.filter(({ settings, runs }) => settings.contender === 'pillion' && runs.length > 0);
  if (own.length === 0) return undefined;
  const script = Math.max(...own.flatMap(({ runs }) => runs.map((run) => run.script)));
  const actual = describeFigures({ script });
  if (own.some(({ settings }) => settings.textBytes > ORDINARY_TEXT_BYTES)) return { actual };
  return { goal: `${SCRIPT_TARGET_MS} ms`, actual, met: script <= SCRIPT_TARGET_MS };
}

/** A row in which an entry failed keeps the figures of the others, and is not judged. */
function summarize(name, { title, shown = ['rate'], targets }, entries) {
  const labels = Object.keys(entries);
  const failed = labels.filter((label) => entries[label].error !== undefined);
  const measured = labels.filter((label) => !failed.includes(label));
  const figures = Object.fromEntries(measured.map((label) => [label, medians(entries[label].runs)]));
  return {
    name,
    title,
    shown,
    failed,
    medians: figures,
    targets: failed.length > 0 ? [] : targets.map((judge) => judge(figures)),
    script: longestScript(Object.values(entries)),
    entries,
  };
}

/** Gives the paths that it wrote. */
function writeResults(report) {
  fs.mkdirSync(RESULTS, { recursive: true });
  const texts = { json: JSON.stringify(report, null, 2), md: markdown(report), svg: chart(report) };
  return Object.entries(texts).map(([extension, text]) => {
    const file = path.join(RESULTS, `results.${extension}`);
    fs.writeFileSync(file, text);
    return path.relative(process.cwd(), file);
  });
}

module.exports = { RESULTS, summarize, writeResults };
