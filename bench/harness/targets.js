// A target judges the medians of a row's entries, and gives `{ goal, actual, met }`.
const { describeFigures, digits } = require('./figures');

/** How much more peak memory still counts as flat, since a collector's timing moves the peak. */
const FLAT_MEMORY = 1.2;

/** Pillion's rate must be `factor` times that of the fastest of `rivals`. */
function timesFaster(factor, label, rivals) {
  return (figures) => {
    const ratio = figures.pillion.rate / Math.max(...rivals.map((rival) => figures[rival].rate));
    return { goal: `${factor}x ${label}`, actual: `${digits(ratio)}x`, met: ratio >= factor };
  };
}

const timesSidekiq = (factor) => (figures) => ({ ...timesFaster(factor, 'Sidekiq', ['sidekiq'])(figures), factor });
const timesBestNodePeer = (factor) => timesFaster(factor, 'the best Node peer', ['bullmq', 'bee-queue']);

/** For a load that has no target: the ratio alone, with no pass mark. */
function ratioToSidekiq({ pillion, sidekiq }) {
  return { actual: `${digits(pillion.rate / sidekiq.rate)}x Sidekiq` };
}

function under(figure, limit) {
  return ({ pillion }) => ({
    goal: `under ${describeFigures({ [figure]: limit })}`,
    actual: describeFigures(pillion, [figure]),
    met: pillion[figure] < limit,
  });
}

/** Compares Pillion's entry with `tenth`, whose backlog is a tenth as long. */
function linearTime(figure, label = 'time') {
  return ({ pillion, tenth }) => {
    const growth = (10 * tenth[figure]) / pillion[figure];
    return { goal: `${label} at most 10x`, actual: `${digits(growth)}x`, met: growth <= 10 };
  };
}

function flatMemory({ pillion, tenth }) {
  const growth = pillion.memory / tenth.memory;
  return { goal: 'memory flat', actual: `${digits(growth)}x`, met: growth < FLAT_MEMORY };
}

module.exports = { flatMemory, linearTime, ratioToSidekiq, timesBestNodePeer, timesSidekiq, under };
