const { installPeer } = require('../node/install');

module.exports = async () => ({
  ...(await installPeer('Bee-Queue', __dirname, 'bee-queue', ['bee-queue@2'])),
  unfinished: async (redis) => (await redis.llen('bq:bench:waiting')) + (await redis.llen('bq:bench:active')),
});
