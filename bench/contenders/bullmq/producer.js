const { produce } = require('../node/produce');
const { installed, settings } = require('../node/runtime');

const { Queue } = installed('bullmq');
const queue = new Queue('bench', { connection: { url: settings.redisUrl } });

produce({
  one: (args) => queue.add('job', args),
  bulk: (list) => queue.addBulk(list.map((data) => ({ name: 'job', data }))),
  later: (seconds, args) => queue.add('job', args, { delay: seconds * 1000 }),
});
