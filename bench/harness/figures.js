const digits = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });
const thousandsPerSecond = (value) => `${digits(value / 1000)}k/s`;
const inMilliseconds = (value) => `${digits(value)} ms`;

/** The figures of which more is better. */
const RATES = ['rate', 'holdRate'];

/** How to write each figure that a scenario can give. */
const FORMATS = {
  rate: thousandsPerSecond,
  holdRate: (value) => `${thousandsPerSecond(value)} held`,
  p50: (value) => `p50 ${digits(value)} ms`,
  p99: (value) => `p99 ${digits(value)} ms`,
  wait: inMilliseconds,
  firstEnqueue: inMilliseconds,
  firstJob: inMilliseconds,
  script: (value) => (value === 0 ? 'under 1 ms' : inMilliseconds(value)),
  cpu: (value) => `${digits(value)}% of a core`,
  slowest: (value) => `slowest ${digits(value)} ms`,
  lost: (value) => `${value} lost`,
  commands: (value) => `${digits(value)} commands/s`,
  repeated: (value) => `${value} run again`,
  redisCpu: (value) => `${digits(value)} µs`,
  memory: (value) => `${Math.round(value)} MB`,
};

function describeFigures(figures, names = Object.keys(figures)) {
  return names
    .filter((name) => figures[name] !== undefined)
    .map((name) => FORMATS[name](figures[name]))
    .join(', ');
}

/** Interpolates between the two nearest values, so that 0.5 gives the usual median. */
function quantile(values, fraction) {
  const sorted = values.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(position)];
  return below + (sorted[Math.ceil(position)] - below) * (position % 1);
}

function medians(runs) {
  const names = Object.keys(runs[0]).filter((name) => runs[0][name] !== undefined);
  return Object.fromEntries(
    names.map((name) => [
      name,
      quantile(
        runs.map((run) => run[name]),
        0.5,
      ),
    ]),
  );
}

const perSecond = (jobs, milliseconds) => (jobs / milliseconds) * 1000;

module.exports = { RATES, describeFigures, digits, medians, perSecond, quantile };
