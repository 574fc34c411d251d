// Draws a report as SVG. It paints its own background, so it can be read on a page of any color.
const { CONTENDERS } = require('./entries');
const { describeFigures, digits } = require('./figures');

const [WIDTH, MARGIN, LINE] = [900, 20, 22];
const [LABELS_RIGHT, BARS_LEFT, BARS_WIDTH] = [480, 555, 325];

const STYLE = `
  svg { --paper: #fff; --ink: #1f2328; --own: #0969da; --peer: #8c959f; font: 13px system-ui, sans-serif }
  @media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --own: #4493f8; --peer: #6e7681 } }
  text, .target { fill: var(--ink) }
  .heading { font-size: 15px; font-weight: 600 }
  .paper { fill: var(--paper) } .own { fill: var(--own) } .peer { fill: var(--peer) }
`;

const plain = (title) => title.replaceAll('`', '').replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/** Gives a heading and its bars as lines, each drawn as if it were the first. */
function panel(heading, bars) {
  if (bars.length === 0) return [];
  const longest = Math.max(...bars.flatMap(({ value, target = 0 }) => [value, target]));
  const widthOf = (value) => Math.round((value / longest) * BARS_WIDTH);
  const line = ({ label, value, text, target, own = true }) =>
    [
      `<text x="${LABELS_RIGHT}" y="15" text-anchor="end">${plain(label)}</text>`,
      `<rect class="${own ? 'own' : 'peer'}" x="${BARS_LEFT}" y="3" width="${widthOf(value)}" height="15"/>`,
      target ? `<rect class="target" x="${BARS_LEFT + widthOf(target) - 1}" width="2" height="21"/>` : '',
      `<text x="${BARS_LEFT - 8}" y="15" text-anchor="end" font-weight="600">${text}</text>`,
    ].join('');
  return [`<text class="heading" x="${MARGIN}" y="12">${plain(heading)}</text>`, ...bars.map(line), ''];
}

function drainBars(rows) {
  const medians = rows.find(({ name }) => name === 'drain')?.medians ?? {};
  return Object.entries(medians).map(([name, { rate }]) => ({
    label: CONTENDERS[name],
    value: rate,
    text: describeFigures({ rate }),
    own: name === 'pillion',
  }));
}

function ratioBars(rows) {
  const bars = rows
    .filter(({ shown, medians }) => shown.includes('rate') && medians.pillion && medians.sidekiq)
    .map(({ title, medians: { pillion, sidekiq }, targets }) => {
      const value = pillion.rate / sidekiq.rate;
      return { label: title, value, text: `${digits(value)}x`, target: targets.find(({ factor }) => factor)?.factor };
    });
  return bars.length > 0 ? [{ label: 'Sidekiq', value: 1, text: '1x', own: false }, ...bars] : [];
}

function chart({ rows }) {
  const lines = [
    ...panel('Jobs a second, draining a backlog at concurrency 30', drainBars(rows)),
    ...panel(
      "Pillion's rate as a multiple of Sidekiq's. A tick marks a target, and † Sidekiq's plain drain",
      ratioBars(rows),
    ),
  ];
  const height = MARGIN + lines.length * LINE;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    '<title>Pillion beside Sidekiq, BullMQ and Bee-Queue</title>',
    `<style>${STYLE}</style>`,
    '<rect class="paper" width="100%" height="100%" rx="6"/>',
    ...lines.map((line, index) => `<g transform="translate(0 ${MARGIN + index * LINE})">${line}</g>`),
    '</svg>\n',
  ].join('\n');
}

module.exports = { chart };
