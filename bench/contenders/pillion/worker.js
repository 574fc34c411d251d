const { perform } = require('../node/jobs');
const { installed, settings } = require('../node/runtime');

const { ApplicationWorker, configure, worker } = installed('pillion');
const { classes = 1, jobsPerLimitKey } = settings;

configure({ ...settings.options });

const limitKeyOf = ({ args: [, index] }) => Math.floor(index / jobsPerLimitKey);

function defineWorker(name) {
  class BenchWorker extends ApplicationWorker {
    perform(...args) {
      return perform(...args);
    }
  }

  worker({
    name,
    featureCategory: 'benchmark',
    urgency: 'low',
    idempotent: true,
    queue: 'bench',
    ...(jobsPerLimitKey && { concurrencyLimit: { limit: 1, per: limitKeyOf } }),
    ...settings.workerOptions,
  })(BenchWorker);
  return BenchWorker;
}

const workers = Array.from({ length: classes }, (_, index) => defineWorker(`BenchWorker${index || ''}`));

module.exports = { workers };
