import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { describeError } from '../../errors';
import type { Snapshot } from '../../observability/metrics/family';
import { Connection } from '../../redis/connection';
import { abandonLease } from '../../server/liveness/leases';
import { finishesWithin, ignore } from '../../support/promises';
import type { Assignment, FromChild, FromSupervisor, LeaseReport, Status } from './messages';
import { relayLines } from './relay';

const LAST_OUTPUT_MS = 1000;
const ABANDON_MS = 3000;

export interface ChildOptions extends Assignment {
  logger: Logger;
  env?: NodeJS.ProcessEnv;
  /** How long past its own timeout a child that was told to stop may take before it is killed. */
  graceSeconds: number;
  /** Whether other children write to the same output. */
  hasSiblings: boolean;
}

/** A supervised process, from its start until its jobs are free for others. */
export class Child {
  /** Whether it came to take jobs. */
  readonly started: Promise<boolean>;
  /** How it ended, such as `SIGKILL` or `exit code 1`. By then its lease is given up. It never rejects. */
  readonly ended: Promise<string>;
  readonly bornAt = performance.now();
  status: (Status & { at: number }) | undefined;
  onStatus: (status: Status) => void = ignore;
  /** As of the last scrape that it answered. */
  metrics: Snapshot[] = [];
  private readonly process: ChildProcess;
  private readonly starting = Promise.withResolvers<boolean>();
  private lease: LeaseReport | undefined;
  private timeoutSeconds = 0;
  private stopping: Promise<void> | undefined;
  private scraping: PromiseWithResolvers<void> | undefined;

  constructor(private readonly options: ChildOptions) {
    const { flags, title, servesEndpoints, env, hasSiblings } = options;
    const assignment: Assignment = { flags, title, servesEndpoints };
    this.process = fork(join(__dirname, 'child-main.js'), [JSON.stringify(assignment)], {
      env,
      serialization: 'advanced',
      stdio: ['ignore', hasSiblings && !process.stdout.isTTY ? 'pipe' : 'inherit', 'inherit', 'ipc'],
    }).on('message', (message: FromChild | null) => message && this.hear(message));
    this.started = this.starting.promise;
    this.ended = this.follow();
  }

  get pid(): number | undefined {
    return this.process.pid;
  }

  /** The child takes it up when it is able to. A signal sent directly could kill or freeze one that is starting. */
  tell(message: FromSupervisor): void {
    if (this.process.connected) this.process.send(message, ignore);
  }

  /** Resolves when `metrics` is fresh. A child whose event loop is blocked is asked only once. */
  scrape(): Promise<void> {
    if (!this.scraping) this.tell({ kind: 'scrape' });
    return (this.scraping ??= Promise.withResolvers<void>()).promise;
  }

  stop(): Promise<void> {
    return (this.stopping ??= this.terminate());
  }

  private async terminate(): Promise<void> {
    this.process.kill('SIGTERM');
    const seconds = this.timeoutSeconds + this.options.graceSeconds;
    if (await finishesWithin(seconds * 1000, this.ended)) return;
    this.options.logger.warn({ child: this.pid }, `Process ${this.pid} has not stopped after ${seconds} s. Killing it`);
    this.process.kill('SIGKILL');
    await this.ended;
  }

  private hear(message: FromChild): void {
    if (message.kind === 'lease') {
      this.lease = message;
    } else if (message.kind === 'started') {
      this.timeoutSeconds = message.timeoutSeconds;
      this.starting.resolve(true);
    } else if (message.kind === 'status') {
      this.status = { ...message, at: performance.now() };
      this.onStatus(message);
    } else if (message.kind === 'metrics') {
      this.metrics = message.snapshots;
      this.scraping?.resolve();
      this.scraping = undefined;
    }
  }

  private async follow(): Promise<string> {
    if (this.process.stdout) relayLines(this.process.stdout);
    const closed = new Promise((resolve) => this.process.once('close', resolve));
    const how = await new Promise<string>((resolve) => {
      this.process.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
      this.process.on('error', (error) => this.pid === undefined && resolve(error.message));
    });
    const wasStopped = this.stopping !== undefined;
    this.starting.resolve(false);
    this.status = undefined;
    // Its last lines and messages may still be on their way, but a process that it left behind can hold the pipe open.
    await finishesWithin(LAST_OUTPUT_MS, closed);
    if (this.lease) await finishesWithin(ABANDON_MS, this.abandon(this.lease, wasStopped));
    return how;
  }

  /** Only marks the lease. A live server recovers the jobs, since that takes the application's middleware. */
  private async abandon({ lease, address }: LeaseReport, wasStopped: boolean): Promise<void> {
    const connection = new Connection(() => address);
    try {
      // A child whose event loop was blocked has not seen the TERM, and so has not noted it itself.
      await abandonLease(connection, lease, { wasStopped });
    } catch (error) {
      const why = describeError(error).message;
      this.options.logger.warn(`Any jobs of process ${this.pid} stay claimed until its liveness timeout: ${why}`);
    } finally {
      connection.disconnect();
    }
  }
}
