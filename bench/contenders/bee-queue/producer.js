const { produce } = require('../node/produce');
const openQueue = require('./queue');

const queue = openQueue({ isWorker: false });

produce({
  one: (args) => queue.createJob(args).save(),
  bulk: (list) => queue.saveAll(list.map((args) => queue.createJob(args))),
  later: (seconds, args) =>
    queue
      .createJob(args)
      .delayUntil(Date.now() + seconds * 1000)
      .save(),
});
