const { perform } = require('../node/jobs');
const { settings } = require('../node/runtime');
const openQueue = require('./queue');

// By default, delayed jobs are gathered for a second before they are started.
const queue = openQueue({ activateDelayedJobs: Boolean(settings.delaySeconds), delayedDebounce: 50 });
queue.process(settings.concurrency, (job) => perform(...job.data));
