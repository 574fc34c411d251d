const { perform } = require('../node/jobs');
const { installed, settings } = require('../node/runtime');

const { ApplicationWorker, configure, worker } = installed('pillion');

configure({ ...settings.options });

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
