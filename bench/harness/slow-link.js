const events = require('node:events');
const net = require('node:net');

/** A loopback proxy to Redis that holds each reply back, as a network would. */
async function openSlowLink(redisUrl, delayMs) {
  const url = new URL(redisUrl);
  const target = { host: url.hostname, port: Number(url.port), noDelay: true };
  const server = net.createServer({ noDelay: true }, (client) => {
    const redis = net.connect(target);
    client.pipe(redis);
    redis.on('data', (chunk) => setTimeout(() => client.write(chunk), delayMs));
    for (const socket of [client, redis]) {
      // Workers are killed at the end of a run, which resets their connections.
      socket.on('error', () => socket.destroy());
      socket.on('close', () => [client, redis].forEach((end) => end.destroy()));
    }
  });
  await events.once(server.listen(0, '127.0.0.1'), 'listening');
  url.host = `127.0.0.1:${server.address().port}`;
  return { url: url.href, close: () => server.close() };
}

module.exports = { openSlowLink };
