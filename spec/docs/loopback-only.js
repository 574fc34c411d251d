// Examples name hosts such as redis.example.com and ports such as 3000. This keeps them to the throwaway servers, and
// gives what they serve a free loopback port.
const net = require('node:net');

const allowedPorts = new Set([process.env.REDIS_URL, process.env.DATABASE_URL].map((url) => new URL(url).port));

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const { port, host = 'localhost', path } = typeof first === 'object' ? first : { port: first, host: second };
  if (allowedPorts.has(String(port)) && ['localhost', '127.0.0.1'].includes(host)) return connect.apply(this, args);
  const place = path ?? `${host}:${port}`;
  const refusal = new Error(`An example may connect only to REDIS_URL and DATABASE_URL, not to ${place}.`);
  this.connecting = true;
  process.nextTick(() => this.destroy(refusal));
  return this;
};

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (...args) {
  this.prependOnceListener('listening', () => allowedPorts.add(String(this.address().port)));
  return listen.call(this, 0, '127.0.0.1', ...args.filter((arg) => typeof arg === 'function'));
};
