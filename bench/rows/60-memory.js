const { PLAIN_DRAIN, entriesFor } = require('../harness/entries');
const { digits } = require('../harness/figures');

function memoryBelow(goal, limit, ratioOf) {
  return (figures) => {
    const ratio = ratioOf(figures);
    return { goal, actual: `${digits(ratio)}x`, met: ratio < limit };
  };
}

module.exports = {
  title: 'Peak memory while draining',
  shown: ['memory'],
  entries: { ...entriesFor(PLAIN_DRAIN), long: { ...PLAIN_DRAIN, contender: 'pillion', jobs: 5_000_000 } },
  targets: [
    memoryBelow("under BullMQ's", 1, ({ pillion, bullmq }) => pillion.memory / bullmq.memory),
    memoryBelow('under 1.2x as much over 5 million jobs', 1.2, ({ long, pillion }) => long.memory / pillion.memory),
  ],
};
