// Decides where Redis and PostgreSQL come from: this machine's programs, else Docker, else the package manager.
const { hasDocker } = require('./docker');
const { findPostgres, findRedis } = require('./programs');
const { installSystemPackages } = require('./system-packages');

const SERVERS = [
  {
    name: 'Redis',
    find: findRedis,
    packages: { 'apt-get': 'redis-server', dnf: 'valkey', pacman: 'valkey', apk: 'redis', brew: 'redis' },
  },
  {
    name: 'PostgreSQL',
    find: findPostgres,
    packages: {
      'apt-get': 'postgresql',
      dnf: 'postgresql-server',
      pacman: 'postgresql',
      apk: 'postgresql',
      brew: 'postgresql@17',
    },
  },
];

/** Makes sure that both servers can be started. */
async function provideServers({ servers = SERVERS, docker = hasDocker, install = installSystemPackages } = {}) {
  const missing = servers.filter(({ find }) => !find());
  if (missing.length === 0 || (await docker())) return;
  await install(missing);
  const lost = missing.find(({ find }) => !find());
  if (lost) throw new Error(`${lost.name} was installed, but its programs cannot be found. Add their folder to PATH.`);
}

/** Drops the variables that point at somebody's real servers, or that would change how Pillion behaves. */
function forgetOutsideServers(env = process.env) {
  for (const name of Object.keys(env)) {
    if (/^(REDIS_|DATABASE_|PILLION_|PG[A-Z])/.test(name)) delete env[name];
  }
}

module.exports = { forgetOutsideServers, provideServers };
