const { entriesFor } = require('../harness/entries');
const { digits } = require('../harness/figures');

function withinSidekiqs(figure, marginMs, goal) {
  return ({ pillion, sidekiq }) => {
    const difference = pillion[figure] - sidekiq[figure];
    return { goal, actual: `${difference > 0 ? '+' : ''}${digits(difference)} ms`, met: difference <= marginMs };
  };
}

module.exports = {
  title: 'Enqueue to start when idle',
  shown: ['p50', 'p99'],
  entries: entriesFor({ scenario: 'latency', jobs: 2000, pauseMs: 3, concurrency: 30 }),
  targets: [withinSidekiqs('p50', 0.5, "p50 within 0.5 ms of Sidekiq's"), withinSidekiqs('p99', 0, 'p99 no worse')],
};
