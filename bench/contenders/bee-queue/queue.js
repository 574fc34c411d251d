const { installed, settings } = require('../node/runtime');

const Queue = installed('bee-queue');

/** Events and kept jobs cost time, and no other contender has them on. */
module.exports = (options) =>
  new Queue('bench', {
    redis: { url: settings.redisUrl },
    getEvents: false,
    sendEvents: false,
    storeJobs: false,
    removeOnSuccess: true,
    ...options,
  });
