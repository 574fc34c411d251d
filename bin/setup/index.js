// The set-up behind `npm test` and `npm run demo`. Nothing in this folder needs an npm package in order to load.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { forgetOutsideServers, provideServers } = require('./servers');

const root = path.join(__dirname, '..', '..');

function run(program, args) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit' });
  if (status !== 0) throw error ?? new Error(`"${[program, ...args].join(' ')}" failed.`);
}

function installNpmPackages() {
  const { dependencies, devDependencies } = require('../../package.json');
  const names = Object.keys({ ...dependencies, ...devDependencies });
  if (names.every((name) => fs.existsSync(path.join(root, 'node_modules', name, 'package.json')))) return;
  console.error('Installing npm packages.');
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}

/** Installs what is missing, builds the package and calls `main`. A failure is printed and sets the exit code. */
async function afterSetUp(main) {
  try {
    forgetOutsideServers();
    installNpmPackages();
    await provideServers();
    run(process.execPath, ['bin/build.js']);
    await main();
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}

module.exports = { afterSetUp };
