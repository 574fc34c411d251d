// The janitor's second process. Each line of input is the whole list of chores; at the end of input it does the last.
const fs = require('node:fs');
const readline = require('node:readline');
const { setTimeout: sleep } = require('node:timers/promises');

const PATIENCE_MS = 5000;

/** Returns false if the process is gone. */
function send(pid, signal) {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

async function end({ pid, signal }) {
  send(pid, signal);
  send(pid, 'SIGCONT');
  const deadline = Date.now() + PATIENCE_MS;
  while (send(pid, 0) && Date.now() < deadline) await sleep(20);
}

async function sweep() {
  let chores = [];
  for await (const line of readline.createInterface({ input: process.stdin })) chores = JSON.parse(line);
  await Promise.all(chores.filter((chore) => chore.pid).map(end));
  for (const { folder } of chores) {
    if (folder) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

void sweep();
