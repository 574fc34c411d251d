// Keeps a list of the processes and folders that this process made, in a second process that outlives it.
// When this one ends, even by `kill -9`, the pipe between them closes and whatever is still listed is cleared away.
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const chores = new Set();
let sweeper;

function report() {
  if (!sweeper) {
    sweeper = spawn(process.execPath, [path.join(__dirname, 'sweep.js')], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    sweeper.unref();
    sweeper.stdin.unref();
  }
  sweeper.stdin.write(`${JSON.stringify([...chores])}\n`);
  if (chores.size === 0) {
    sweeper.stdin.end();
    sweeper = undefined;
  }
}

/** Lists a chore, and returns the function that strikes it off. */
function remember(chore) {
  chores.add(chore);
  report();
  return () => {
    if (chores.delete(chore)) report();
  };
}

/** Sends `signal` to a child process that is still running when this process ends. */
function killOnExit(child, signal = 'SIGKILL') {
  if (child.pid) child.once('exit', remember({ pid: child.pid, signal }));
  return child;
}

/** A new folder that is gone after `remove()`, or when this process ends. */
function temporaryFolder(label) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), `pillion-${label}-`)));
  const forget = remember({ folder });
  return {
    path: folder,
    remove() {
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
      forget();
    },
  };
}

module.exports = { killOnExit, temporaryFolder };
