// Installs programs with the system's package manager: asks on a terminal, goes ahead as root without one, and
// otherwise only says what to run.
const { spawnSync } = require('node:child_process');
const readline = require('node:readline/promises');
const { which } = require('./programs');

// Debian starts a server as it installs it, unless SysV init and systemd are each told that now is not the time.
const APT = 'env DEBIAN_FRONTEND=noninteractive RUNLEVEL=1 SYSTEMD_OFFLINE=1 apt-get';

const MANAGERS = {
  'apt-get': (names) => ['apt-get update', `${APT} install -y --no-install-recommends ${names}`],
  dnf: (names) => [`dnf install -y ${names}`],
  pacman: (names) => [`pacman -S --needed --noconfirm ${names}`],
  apk: (names) => [`apk add ${names}`],
  brew: (names) => [`brew install ${names}`],
};

async function confirm(question) {
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => 'no');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

const thisMachine = {
  isRoot: process.getuid?.() === 0,
  isTerminal: Boolean(process.stdin.isTTY && process.stderr.isTTY),
  has: (program) => Boolean(which(program)),
  confirm,
  say: (message) => console.error(message),
  run: (command) => spawnSync(command, { shell: true, stdio: 'inherit' }).status === 0,
};

/** Each of `wanted` has a `name`, and its `packages` by package manager. Throws unless they were installed. */
async function installSystemPackages(wanted, machine = thisMachine) {
  const missing = `Not found on this machine: ${wanted.map(({ name }) => name).join(', ')}.`;
  const manager = Object.keys(MANAGERS).find((name) => machine.has(name) && wanted.every((it) => it.packages[name]));
  if (!manager) throw new Error(`${missing} Install what is missing, put it on PATH and try again.`);

  const sudo = machine.isRoot || manager === 'brew' ? '' : 'sudo ';
  const steps = MANAGERS[manager](wanted.map(({ packages }) => packages[manager]).join(' '));
  const command = steps.map((step) => sudo + step).join(' && ');
  const shown = `\n\n  ${command}\n`;

  const allowed = machine.isTerminal
    ? await machine.confirm(`${missing} This would install it:${shown}\nRun it now?`)
    : machine.isRoot;
  if (!allowed) throw new Error(`${missing} Run this, then try again:${shown}`);
  if (!machine.isTerminal) machine.say(`${missing} Running as root with no terminal, so installing now:${shown}`);
  if (!machine.run(command)) throw new Error(`The installation failed. Make this succeed, then try again:${shown}`);
}

module.exports = { installSystemPackages };
