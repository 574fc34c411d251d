const { digits } = require('../harness/figures');
const { loadRow } = require('../harness/row-kinds');

const settings = { job: 'pause', jobs: 9000, jobMs: 10, pauseEvery: 1, concurrency: 30 };

function nearIdeal({ pillion }) {
  const share = pillion.rate / ((settings.concurrency * 1000) / settings.jobMs);
  return { goal: 'within 10% of concurrency / duration', actual: `${digits(share * 100)}%`, met: share >= 0.9 };
}

module.exports = { ...loadRow('Drain, jobs that wait 10 ms', settings, settings.jobs), targets: [nearIdeal] };
