const { perform } = require('../node/jobs');
const { installed, settings } = require('../node/runtime');

const { Worker } = installed('bullmq');

new Worker('bench', (job) => perform(...job.data), {
  connection: { url: settings.redisUrl },
  concurrency: settings.concurrency,
  removeOnComplete: { count: 0 },
}).on('error', console.error);
