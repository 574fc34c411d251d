import { spawn } from 'node:child_process';
import path from 'node:path';
import readline from 'node:readline';
import { inspect } from 'node:util';
import { killOnExit } from '../../bin/setup/janitor';
import { onCleanup } from './cleanup';
import { eventually } from './eventually';
import { checkout } from './project';

export interface ProcessOptions {
  args?: string[];
  env?: Record<string, string | undefined>;
  cwd?: string;
}

export type LogLine = Record<string, any>;

/** Part of a message, a pattern for it, fields that the line has, or a predicate. */
type LogQuery = string | RegExp | ((line: LogLine) => unknown) | LogLine;

// Pillion's default is a Redis on port 6379, which may be somebody's real one.
const NO_REDIS = 'unix:///nonexistent/pass-REDIS_URL-in-env.sock';

function matches(line: LogLine, query: LogQuery) {
  if (typeof query === 'function') return Boolean(query(line));
  if (typeof query === 'string') return String(line.message).includes(query);
  if (query instanceof RegExp) return query.test(line.message);
  return expect.objectContaining(query).asymmetricMatch(line);
}

/** A child process, with all that it has printed. */
export class SpecProcess {
  /** The lines of JSON among its output. */
  readonly logs: LogLine[] = [];
  stdout = '';
  stderr = '';
  running = true;
  readonly exited: Promise<{ code: number | null; signal: NodeJS.Signals | null }>;
  readonly #child;

  constructor(program: string, { args = [], env, cwd }: ProcessOptions) {
    this.#child = killOnExit(spawn(program, args, { cwd, env: { ...process.env, REDIS_URL: NO_REDIS, ...env } }));
    this.#child.stdin.end();
    for (const name of ['stdout', 'stderr'] as const) {
      const input = this.#child[name].setEncoding('utf8').on('data', (text: string) => (this[name] += text));
      readline.createInterface({ input }).on('line', (line) => this.#gather(line));
    }
    this.#child.on('error', (error) => (this.stderr += error.message));
    this.exited = new Promise((resolve) => {
      this.#child.once('close', (code, signal) => {
        this.running = false;
        resolve({ code, signal });
      });
    });
  }

  get pid(): number {
    return this.#child.pid;
  }

  get output() {
    return this.stdout + this.stderr;
  }

  signal(signal: NodeJS.Signals) {
    this.#child.kill(signal);
  }

  /** Sends a signal and waits for the exit. */
  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.signal(signal);
    return this.exited;
  }

  /** The first matching line, past or future. Fails with the output if the process exits without it. */
  async waitForLog(query: LogQuery, { timeout = 45_000 } = {}) {
    const find = () => this.logs.find((line) => matches(line, query));
    const deadline = performance.now() + timeout;
    await eventually(() => Boolean(find()) || !this.running || performance.now() > deadline, { timeout: Infinity });
    const found = find();
    if (found) return found;
    throw new Error(`No log line matches ${inspect(query)}. The process printed:\n${this.output.slice(-8000)}`);
  }

  /** Waits until the CLI is serving jobs. */
  async ready() {
    await this.waitForLog('Pillion started');
    return this;
  }

  #gather(line: string) {
    try {
      if (line.startsWith('{')) this.logs.push(JSON.parse(line));
    } catch {
      // Not a log line. It stays in `output`.
    }
  }
}

/** Starts a program, which is killed after the test. */
export function startProcess(program: string, options: ProcessOptions = {}) {
  const child = new SpecProcess(program, options);
  onCleanup(() => child.stop('SIGKILL'));
  return child;
}

export function startNode(options: ProcessOptions) {
  return startProcess(process.execPath, options);
}

/** Starts this checkout's CLI. Give it a Redis through `env.REDIS_URL`. */
export function startPillion({ args = [], ...options }: ProcessOptions = {}) {
  return startNode({ ...options, args: [path.join(checkout, 'bin', 'pillion.js'), ...args] });
}

/** Runs a program to its end and gives its standard output. Fails with all its output unless it exits with 0. */
export async function run(program: string, options: ProcessOptions = {}) {
  const child = startProcess(program, options);
  const { code, signal } = await child.exited;
  if (code !== 0)
    throw new Error(`${program} ${options.args?.join(' ')} ended with ${code ?? signal}:\n${child.output}`);
  return child.stdout;
}
