const { containerAddress } = require('./docker');
const { findPostgres } = require('./programs');
const { ThrowawayServer } = require('./server');

// PostgreSQL refuses to run as root.
const NOBODY = { uid: 65534, gid: 65534 };

// A password, since a superuser that trusts loopback would let every local user run programs as ours.
const password = require('node:crypto').randomBytes(12).toString('hex');

const INITIALIZE = `initdb -D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync &&
  echo 'host all all all scram-sha-256' >> data/pg_hba.conf`;
const copyFrom = (primary) => `pg_basebackup -D data -d ${primary.url} -R --checkpoint fast --no-sync`;

/**
 * Starts a throwaway PostgreSQL.
 * @param {object} [options]
 * @param {Record<string, string | number>} [options.settings] Server settings, such as `recovery_min_apply_delay`.
 * @param {{ url: string }} [options.replicaOf] The server that this one streams from.
 */
function startPostgresServer({ settings = {}, replicaOf } = {}) {
  const programs = findPostgres();
  const script = `[ -d data ] || { ${replicaOf ? copyFrom(replicaOf) : INITIALIZE}; } && exec postgres -D data "$@"`;
  const defaults = {
    listen_addresses: programs ? '127.0.0.1' : containerAddress,
    unix_socket_directories: '',
    fsync: 'off',
    wal_retrieve_retry_interval: '100ms',
    shared_buffers: '16MB',
  };
  return new ThrowawayServer('postgres', {
    image: programs ? undefined : 'postgres:17',
    user: process.getuid() === 0 ? NOBODY : undefined,
    files: { password },
    command: ({ port }) => [
      'env',
      'LC_ALL=C',
      ...(programs ? [`PATH=${programs}:/usr/bin:/bin`] : []),
      'sh',
      '-c',
      script,
      'postgres',
      ...Object.entries({ ...defaults, port, ...settings }).map(([name, value]) => `--${name}=${value}`),
    ],
    ready: /ready to accept (read.only )?connections/,
    stopSignal: 'SIGINT',
    killSignal: 'SIGQUIT',
    url: (port) => `postgres://postgres:${password}@127.0.0.1:${port}/postgres`,
  }).open();
}

module.exports = { startPostgresServer };
