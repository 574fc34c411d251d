const { PLAIN_DRAIN, entriesFor } = require('../harness/entries');
const { digits } = require('../harness/figures');

function belowBullMq({ pillion, bullmq }) {
  const ratio = pillion.memory / bullmq.memory;
  return { goal: "under BullMQ's", actual: `${digits(ratio)}x`, met: ratio < 1 };
}

module.exports = {
  title: 'Peak memory while draining',
  shown: ['memory'],
  entries: entriesFor(PLAIN_DRAIN),
  targets: [belowBullMq],
};
