const { spawn } = require('node:child_process');
const EventEmitter = require('node:events');
const fs = require('node:fs');
const readline = require('node:readline');
const { killOnExit } = require('../../bin/setup/janitor');

/**
 * A contender's process. Its standard output goes to a file, and it reports to the harness on descriptor 3, one
 * `[event, value]` line of JSON at a time.
 */
class Program {
  static PATIENCE_MS = 180_000;

  /** Each `{ event, value, at }` so far, where `at` is when it arrived, by the harness's clock. */
  reports = [];
  #changes = new EventEmitter();
  #child;
  #closed;
  #ended = false;
  #killed = false;
  #logFile;

  constructor([command, ...args], { logFile, ...options }) {
    const log = fs.openSync(logFile, 'w');
    this.#logFile = logFile;
    this.#child = killOnExit(spawn(command, args, { ...options, stdio: ['ignore', log, log, 'pipe'] }));
    fs.closeSync(log);

    readline.createInterface(this.#child.stdio[3]).on('line', (line) => {
      const [event, value] = JSON.parse(line);
      this.reports.push({ event, value, at: performance.now() });
      this.#changes.emit('change');
    });
    this.#closed = EventEmitter.once(this.#child, 'close').then(() => {
      this.#ended = true;
      this.#changes.emit('change');
    });
  }

  /** Waits for the first report of this event. */
  async next(event) {
    const signal = AbortSignal.timeout(Program.PATIENCE_MS);
    for (;;) {
      const report = this.reports.find((candidate) => candidate.event === event);
      if (report) return report;
      if (this.#ended) throw this.#failure(`ended before reporting "${event}"`);
      await EventEmitter.once(this.#changes, 'change', { signal }).catch(() => {
        throw this.#failure(`did not report "${event}" in time`);
      });
    }
  }

  throwIfCrashed() {
    if (this.#ended && !this.#killed && this.#child.exitCode !== 0) throw this.#failure('crashed');
  }

  /** The CPU time of all its threads so far, on Linux, which counts it in hundredths of a second. */
  cpuSeconds() {
    if (process.platform !== 'linux') return undefined;
    const afterName = fs.readFileSync(`/proc/${this.#child.pid}/stat`, 'utf8').split(') ').at(-1);
    const [user, system] = afterName.split(' ').slice(11, 13).map(Number);
    return (user + system) / 100;
  }

  /** The most memory that the process has had resident, in MB. Only Linux keeps that figure for another process. */
  peakMemory() {
    if (process.platform !== 'linux') return undefined;
    return /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${this.#child.pid}/status`, 'utf8'))[1] / 1024;
  }

  async kill(signal = 'SIGKILL') {
    this.#killed = true;
    this.#child.kill(signal);
    await this.#closed;
  }

  #failure(what) {
    const log = fs.readFileSync(this.#logFile, 'utf8').slice(-4000);
    return new Error(`${this.#child.spawnargs.join(' ').slice(0, 300)} ${what}:\n${log}`);
  }
}

module.exports = { Program };
