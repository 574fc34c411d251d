const net = require('node:net');

/** Fails each connection from this process that `isAllowed({ host, port, path })` turns down, before it is tried. */
function restrictConnections(isAllowed, rule) {
  const { connect } = net.Socket.prototype;
  net.Socket.prototype.connect = function (...args) {
    const [first, second] = args.flat();
    const given = typeof first === 'object' ? first : { port: first, host: typeof second === 'string' && second };
    const place = { host: given.host || 'localhost', port: Number(given.port), path: given.path };
    if (isAllowed(place)) return connect.apply(this, args);

    const refusal = new Error(`Refused to connect to ${place.path ?? `${place.host}:${place.port}`}. ${rule}`);
    this.connecting = true;
    setImmediate(() => this.destroy(refusal));
    return this;
  };
}

module.exports = { restrictConnections };
