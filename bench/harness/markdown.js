const { CONTENDERS } = require('./entries');
const { RATES, describeFigures, digits } = require('./figures');

const NAMES = Object.values(CONTENDERS);

function table(header, rows) {
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}

function contenderCells(row, figures) {
  return Object.keys(CONTENDERS).map((name) => describeFigures(row.medians[name] ?? {}, figures));
}

function verdict({ goal, actual, met }) {
  return goal ? `${goal}: ${met ? 'met' : 'MISSED'} (${actual})` : actual;
}

function verdicts({ failed, targets }) {
  return failed.length > 0 ? `FAILED to run: ${failed.join(', ')}` : targets.map(verdict).join('; ');
}

/** The peers that beat Pillion in any figure that the row shows. */
function peersAhead({ medians, shown }) {
  const beats = (peer, figure) => {
    const lead = medians[peer]?.[figure] - medians.pillion?.[figure];
    return RATES.includes(figure) ? lead > 0 : lead < 0;
  };
  return Object.keys(CONTENDERS).filter((peer) => shown.some((figure) => beats(peer, figure)));
}

function shortfalls(rows) {
  const lines = rows.flatMap((row) => {
    const ahead = peersAhead(row).map((peer) => CONTENDERS[peer]);
    const faults = [
      row.failed.length > 0 && 'failed to run',
      ...row.targets.filter(({ met }) => met === false).map(({ goal }) => `misses "${goal}"`),
      row.script?.met === false && `has a script of over ${row.script.goal}`,
      ahead.length > 0 && `behind ${new Intl.ListFormat('en').format(ahead)}`,
    ].filter(Boolean);
    return faults.length > 0 ? [`- ${row.title}: ${faults.join('; ')}.`] : [];
  });
  return lines.join('\n') || 'In none of these rows.';
}

/** Redis runs commands on one thread, so its CPU time per job sets a ceiling. */
function ceiling(rows) {
  const [enqueue, drain] = ['enqueue-concurrent', 'drain'].map(
    (name) => rows.find((row) => row.name === name)?.medians.pillion?.redisCpu,
  );
  if (!enqueue || !drain) return undefined;
  return (
    `A plain job, enqueued by one of 50 callers and then drained, costs Redis ${digits(enqueue + drain)} µs. ` +
    `That puts the ceiling of one Redis at about ${digits(1e6 / (enqueue + drain))} jobs a second.`
  );
}

function markdown({ date, quick, machine, versions, rows }) {
  const results = rows.map((row) => [row.title, ...contenderCells(row, row.shown), verdicts(row)]);
  const costs = rows.map((row) => [
    row.title,
    ...contenderCells(row, ['redisCpu', 'memory']),
    row.script ? verdict(row.script) : '',
  ]);
  const sections = [
    `Measured on ${date.slice(0, 10)} on ${machine}. ${versions.join(', ')}.`,
    quick && 'This was a quick run: it shows that the rows work, and is too short to compare speeds.',
    table(['Work', ...NAMES, "Pillion's target, or its ratio where it has none"], results),
    rows.some(({ title }) => title.endsWith('†')) && '† Sidekiq lacks the feature, so its figure is its plain drain.',
    '### Where Pillion is behind',
    shortfalls(rows),
    "### Redis's CPU time per job, and the worker's peak memory",
    table(['Work', ...NAMES, "Pillion's longest script"], costs),
    ceiling(rows),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

module.exports = { markdown };
