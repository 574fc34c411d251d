import { eventually, onCleanup, startPillion, tempProject, writeFiles } from '../support';
import { IMPORT, javaScriptWorker } from './application';

const SAY = 'this.logger.info({ label, crashes: this.job.payload.pillion_crashes ?? 0, version: VERSION }, ';

/** `Held` and `Blocking` run until a file named `release` exists. `Blocking` gives the event loop no turn meanwhile. */
export function workersFile({ version = 1, extra = '' } = {}) {
  const announce = "writeSync(2, JSON.stringify({ message: 'blocking', pid: process.pid }) + '\\n');";
  return [
    IMPORT,
    "import { existsSync, writeSync } from 'node:fs';",
    `const VERSION = ${version};`,
    // Longer than any spec waits, so that only the supervisor can bring a dead child's jobs back.
    'configure({ livenessTimeout: 600 });',
    javaScriptWorker('Quick', { queue: 'quick', perform: `${SAY}'ran');` }),
    javaScriptWorker('Held', {
      perform: `${SAY}'holding'); while (!existsSync('release')) await new Promise((go) => setTimeout(go, 20));`,
    }),
    javaScriptWorker('Blocking', {
      perform: `if (existsSync('release')) return ${SAY}'ran'); ${announce}
        while (!existsSync('release')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);`,
    }),
    extra,
  ].join('\n');
}

export function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Runs a supervising command in a new project. */
export function supervise(redisUrl: string, args: string[], files = {}) {
  const cwd = tempProject({ 'w.mjs': workersFile(), ...files });
  const supervisor = startPillion({ cwd, args: [...args, '-r', 'w.mjs'], env: { REDIS_URL: redisUrl } });
  const write = (more) => writeFiles(cwd, more);
  const lines = (message) => supervisor.logs.filter((line) => line.message === message);
  onCleanup(async () => {
    write({ release: '' });
    await supervisor.stop();
  });
  return Object.assign(supervisor, {
    write,
    lines,
    /** The line with this message that came `count`th. */
    nth: (message, count) => eventually(() => lines(message)[count - 1] ?? false) as Promise<Record<string, any>>,
  });
}
