const { installPeer } = require('../node/install');

module.exports = async () => ({
  ...(await installPeer('BullMQ', __dirname, 'bullmq', ['bullmq@6', 'ioredis'])),
  unfinished: async (redis) => (await redis.llen('bull:bench:wait')) + (await redis.llen('bull:bench:active')),
});
