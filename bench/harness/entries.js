// What rows are written with. An entry is the settings for one contender; a target judges the entries' medians.
const { digits } = require('./figures');

const CONTENDERS = { pillion: 'Pillion', sidekiq: 'Sidekiq', bullmq: 'BullMQ', 'bee-queue': 'Bee-Queue' };

/** The measurement that most targets refer to. Rows that use it unchanged share its runs. */
const PLAIN_DRAIN = { scenario: 'drain', jobs: 500_000, concurrency: 30 };

function entriesFor(settings, contenders = Object.keys(CONTENDERS)) {
  return Object.fromEntries(contenders.map((name) => [name, settings]));
}

/** Pillion's rate must be `factor` times that of the fastest of `rivals`. */
function timesFaster(factor, label, rivals) {
  return (figures) => {
    const ratio = figures.pillion.rate / Math.max(...rivals.map((rival) => figures[rival].rate));
    return { goal: `${factor}x ${label}`, actual: `${digits(ratio)}x`, met: ratio >= factor };
  };
}

const timesSidekiq = (factor, label = 'Sidekiq') => timesFaster(factor, label, ['sidekiq']);
const timesBestNodePeer = (factor) => timesFaster(factor, 'the best Node peer', ['bullmq', 'bee-queue']);

module.exports = { CONTENDERS, PLAIN_DRAIN, entriesFor, timesBestNodePeer, timesSidekiq };
