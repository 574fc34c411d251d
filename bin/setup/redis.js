const { containerAddress } = require('./docker');
const { findRedis } = require('./programs');
const { ThrowawayServer } = require('./server');

/**
 * Starts a throwaway Redis.
 * @param {object} [options]
 * @param {string[] | ((place: { port: number, folder: string }) => string[])} [options.args] More arguments, which win.
 * @param {string} [options.config] The text of its configuration file, which Sentinel needs.
 */
function startRedisServer({ args = [], config = '' } = {}) {
  const program = findRedis();
  return new ThrowawayServer('redis', {
    image: program ? undefined : 'redis:8',
    files: { 'redis.conf': `save ""\n${config}\n` },
    command: (place) => [
      program ?? 'redis-server',
      `${place.folder}/redis.conf`,
      ...(program ? ['--bind', '127.0.0.1'] : ['--bind', containerAddress, '--protected-mode', 'no']),
      '--port',
      String(place.port),
      ...(typeof args === 'function' ? args(place) : args).map(String),
    ],
    ready: /ready to accept connections|Sentinel ID is/i,
    stopSignal: 'SIGTERM',
    killSignal: 'SIGKILL',
    url: (port) => `redis://127.0.0.1:${port}`,
  }).open();
}

module.exports = { startRedisServer };
