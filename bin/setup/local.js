// Runs a server from this machine's programs.
const { spawn } = require('node:child_process');
const { killOnExit } = require('./janitor');

const START_TIMEOUT_MS = 55_000;

/** Readiness is read from the server's own log: a probe of the port could reach somebody else's server. */
function runLocally({ command: [program, ...args], folder, user, ready, killSignal }) {
  const child = spawn(program, args, { cwd: folder, ...user, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  killOnExit(child, killSignal);
  const exited = new Promise((resolve) => child.once('close', resolve));

  return new Promise((resolve, reject) => {
    let log = '';
    const timer = setTimeout(() => child.kill(killSignal), START_TIMEOUT_MS);
    const read = (text) => {
      log += text;
      if (!ready.test(log)) return;
      clearTimeout(timer);
      for (const stream of [child.stdout, child.stderr]) stream.off('data', read);
      resolve({ exited, signal: (signal) => void child.kill(signal) });
    };
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', read);
    child.once('error', reject);
    child.once('close', () => {
      clearTimeout(timer);
      reject(new Error(`${program} did not start:\n${log}`));
    });
  });
}

module.exports = { runLocally };
