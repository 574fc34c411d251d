const { perform } = require('../node/jobs');
const { installed, settings } = require('../node/runtime');

const { ApplicationWorker, worker } = installed('pillion');

class BenchWorker extends ApplicationWorker {
  perform(...args) {
    return perform(...args);
  }
}

worker({
  name: 'BenchWorker',
  featureCategory: 'benchmark',
  urgency: 'low',
  idempotent: true,
  queue: 'bench',
  ...settings.workerOptions,
})(BenchWorker);

module.exports = { BenchWorker };
