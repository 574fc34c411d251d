import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { killOnExit } from '../../../bin/setup/janitor';
import { checkout, eventually, onCleanup } from '../../support';
import { now } from '../app/ledger';
import type { ProcessRecord } from '../checker/history';
import type { Network } from './network';
import { PATIENT } from './patience';

export const APP = path.join(__dirname, '..', 'app');

export interface WorkerProcess {
  child: ChildProcess;
  record: ProcessRecord;
  exited: Promise<unknown>;
}

/** A machine with a network and a clock of its own, on which a supervisor keeps one worker process running. */
export class WorkerHost {
  readonly processes: WorkerProcess[] = [];
  #isClosed = false;

  constructor(
    readonly name: string,
    readonly network: Network,
    private readonly env: { LEDGER: string; DATABASE_URL: string },
  ) {
    this.skewClock(0);
    this.#spawn();
    onCleanup(() => this.close('SIGKILL'));
  }

  get current() {
    return this.processes.at(-1)!;
  }

  skewClock(ms: number) {
    fs.writeFileSync(`${this.#skewFile}.new`, String(ms));
    fs.renameSync(`${this.#skewFile}.new`, this.#skewFile);
  }

  /** Resolves once a job in the current process has taken the order. app/workers.js says what each does. */
  async order(order: 'linger' | 'freeze') {
    let given: string | undefined;
    const isTaken = () => {
      const file = path.join(this.env.LEDGER, `${this.current.child.pid}.${order}`);
      if (file !== given) fs.writeFileSync((given = file), '');
      return !fs.existsSync(file);
    };
    await eventually(isTaken, PATIENT);
  }

  /** Resolves once the job that last took the order to linger has ended. */
  async outlastLingering() {
    const { child, record } = this.current;
    const mark = path.join(this.env.LEDGER, `${child.pid}.linger.taken`);
    await eventually(() => !fs.existsSync(mark) || record.exitedAt !== undefined, PATIENT);
  }

  /** Starts the next process at once, as a rolling deploy does. */
  replace(signal: 'SIGTERM' | 'SIGKILL') {
    end(this.current, signal);
    this.#spawn();
  }

  async close(signal: 'SIGTERM' | 'SIGKILL') {
    this.#isClosed = true;
    for (const each of this.processes) if (signal === 'SIGKILL' || !each.record.ending) end(each, signal);
    await Promise.all(this.processes.map(({ exited }) => exited));
  }

  get #skewFile() {
    return path.join(this.env.LEDGER, `${this.name}.skew`);
  }

  #spawn() {
    const args = ['-r', './skewed-clock.js', path.join(checkout, 'bin', 'pillion.js'), '-r', './workers.js'];
    const env = { ...process.env, ...this.env, REDIS_URL: this.network.url, CLOCK_SKEW: this.#skewFile };
    const errors = fs.openSync(path.join(this.env.LEDGER, `${this.name}.log`), 'a');
    const child = killOnExit(spawn(process.execPath, args, { cwd: APP, env, stdio: ['ignore', 'ignore', errors] }));
    fs.closeSync(errors);
    const record: ProcessRecord = { pid: child.pid, host: this.name, spawnedAt: now() };
    const exited = once(child, 'exit').then(([exitCode]) => {
      Object.assign(record, { exitedAt: now(), exitCode });
      // A process that cannot reach Redis as it starts gives up.
      if (this.current.child === child && !this.#isClosed) this.#spawn();
    });
    this.processes.push({ child, record, exited });
  }
}

function end({ child, record }: WorkerProcess, signal: 'SIGTERM' | 'SIGKILL') {
  if (record.exitedAt === undefined) record.ending ??= { signal, at: now() };
  child.kill(signal);
}
