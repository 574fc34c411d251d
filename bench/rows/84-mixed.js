const { loadRow } = require('../harness/row-kinds');

module.exports = loadRow('Drain, one job in 100 waits 100 ms', {
  job: 'pause',
  jobs: 60_000,
  jobMs: 100,
  pauseEvery: 100,
});
