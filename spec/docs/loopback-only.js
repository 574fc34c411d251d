// Examples name hosts such as redis.example.com and ports such as 3000. This keeps them to the throwaway servers, and
// gives what they serve a free loopback port.
const net = require('node:net');
const { restrictConnections } = require('../support/restrict-connections');

const allowedPorts = new Set([process.env.REDIS_URL, process.env.DATABASE_URL].map((url) => new URL(url).port));

restrictConnections(
  ({ host, port }) => allowedPorts.has(String(port)) && ['localhost', '127.0.0.1'].includes(host),
  'An example may connect only to REDIS_URL and DATABASE_URL.',
);

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (...args) {
  this.prependOnceListener('listening', () => allowedPorts.add(String(this.address().port)));
  return listen.call(this, 0, '127.0.0.1', ...args.filter((arg) => typeof arg === 'function'));
};
