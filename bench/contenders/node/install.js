const { execFile } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { cachedFolder } = require('../../../bin/setup/cache');

async function npm(cwd, ...args) {
  await promisify(execFile)('npm', args, { cwd });
}

async function installPackages(folder, packages) {
  console.error(`Installing ${packages.map((name) => path.basename(name)).join(' ')}`);
  fs.writeFileSync(path.join(folder, 'package.json'), '{ "private": true }');
  await npm(folder, 'install', '--prefer-offline', '--no-audit', '--no-fund', ...packages);
}

function installedVersion(folder, name) {
  return require(path.join(folder, 'node_modules', name, 'package.json')).version;
}

/** Installs a peer into the cache. Its programs, worker.js and producer.js in `programs`, run from there. */
async function installPeer(label, programs, name, packages) {
  const cwd = await cachedFolder(name, packages, (folder) => installPackages(folder, packages));
  const program = (file) => () => ({ command: [process.execPath, path.join(programs, file)], cwd });
  return {
    version: `${label} ${installedVersion(cwd, name)}`,
    worker: program('worker.js'),
    producer: program('producer.js'),
  };
}

module.exports = { installPackages, installPeer, installedVersion, npm };
