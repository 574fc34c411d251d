// Finds the servers' programs on this machine.
const fs = require('node:fs');
const path = require('node:path');

// Debian and Homebrew keep PostgreSQL's programs off PATH, in a folder for each version.
const POSTGRES_HOMES = ['/usr/lib/postgresql', '/opt/homebrew/opt', '/usr/local/opt'];
const POSTGRES_PROGRAMS = ['postgres', 'initdb', 'pg_basebackup'];

function isExecutable(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

function which(program, env = process.env) {
  const folders = program.includes(path.sep) ? ['.'] : (env.PATH ?? '').split(path.delimiter).filter(Boolean);
  return folders.map((folder) => path.resolve(folder, program)).find(isExecutable);
}

/** The path of the Redis or Valkey server to run, if there is one. */
function findRedis(env = process.env) {
  if (!env.TEST_REDIS_SERVER) return which('redis-server', env) ?? which('valkey-server', env);
  const chosen = which(env.TEST_REDIS_SERVER, env);
  if (chosen) return chosen;
  throw new Error(
    `TEST_REDIS_SERVER is "${env.TEST_REDIS_SERVER}", which is not a program. ` +
      'Set it to the path of a redis-server or valkey-server, or unset it.',
  );
}

function versionFolders(home) {
  const names = fs.existsSync(home) ? fs.readdirSync(home) : [];
  const newestFirst = names.toSorted((a, b) => b.localeCompare(a, 'en', { numeric: true }));
  return newestFirst.map((name) => path.join(home, name, 'bin'));
}

/** The folder that holds PostgreSQL's server programs, if there is one. */
function findPostgres(env = process.env, homes = POSTGRES_HOMES) {
  const onPath = which('postgres', env);
  const folders = [...(onPath ? [path.dirname(fs.realpathSync(onPath))] : []), ...homes.flatMap(versionFolders)];
  return folders.find((folder) => POSTGRES_PROGRAMS.every((program) => isExecutable(path.join(folder, program))));
}

module.exports = { findPostgres, findRedis, which };
