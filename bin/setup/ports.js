const { randomInt } = require('node:crypto');
const net = require('node:net');

function isFree(port) {
  return new Promise((resolve) => {
    const server = net.createServer();
    server.once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}

/** A free loopback port below the ephemeral range, so that no outgoing connection takes it during a restart. */
async function freePort() {
  for (let attempt = 0; attempt < 100; attempt++) {
    const port = randomInt(12_000, 32_000);
    if (await isFree(port)) return port;
  }
  throw new Error('Found no free port on 127.0.0.1 between 12000 and 32000.');
}

module.exports = { freePort };
