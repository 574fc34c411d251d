import { hostname } from 'node:os';
import { startCron } from '../cron/start-cron';
import { callEach } from '../handlers';
import type { Pillion } from '../pillion';
import { randomHex } from '../protocol/jid';
import { describeAddress, type RedisAddress } from '../redis/address';
import { Connection } from '../redis/connection';
import { Loop, type LoopTask } from '../support/loop';
import { finishesWithin, ignore } from '../support/promises';
import { VERSION } from '../support/version';
import type { WorkerDefinition } from '../worker/definition';
import { registry } from '../worker/registry';
import type { Route } from '../worker/routing/router';
import { runOutsideScope } from '../worker/scope';
import { Wakeups } from './fetching/wakeups';
import type { Job } from './job';
import { forgetProcess, type Recovered } from './liveness/recovery';
import { Manager } from './manager';
import { evictionWarning } from './presence/eviction';
import { Heartbeat } from './presence/heartbeat';
import { Neighbours } from './presence/neighbours';
import { Statistics } from './presence/statistics';
import { watchForStrandedJobs } from './presence/stranded-jobs';
import { type CapsulePlan, planCapsules } from './queue-plan';
import { startScheduler } from './scheduler/scheduler';
import { Trouble } from './trouble';

// How long aborted jobs get to clean up after themselves, and background tasks to end.
const WIND_DOWN_MS = 1000;

/** A running process: its start, its quieting and its stop. Middleware is handed it in `start` and `stop`. */
export class Server {
  /** The name under which Sidekiq's API knows this process. */
  readonly identity = `${hostname()}:${process.pid}:${randomHex(12)}`;
  /** @internal */
  readonly isEmbedded: boolean;
  /** @internal Whether it opens `metricsPort`. In a cluster the supervisor does. */
  readonly servesEndpoints: boolean;
  /** @internal */
  readonly address: RedisAddress;
  /** @internal */
  readonly workers: ReadonlyMap<string, WorkerDefinition>;
  /** @internal Where each of its workers goes. */
  readonly routes: readonly Route[];
  /** @internal */
  readonly capsules: readonly CapsulePlan[];
  /** The queues that it serves, in all its capsules. */
  readonly queues: readonly string[];
  /** How many jobs it can run at once, in all its capsules. */
  readonly concurrency: number;
  /** For background work. */
  readonly redis: Connection;
  /** @internal */
  readonly heartbeat: Heartbeat;
  private readonly trouble: Trouble;
  private readonly wakeups: Wakeups;
  private readonly manager: Manager;
  private readonly loops: Loop[] = [];
  private starting: Promise<void> | undefined;
  private quieting: Promise<void> | undefined;
  private stopping: Promise<void> | undefined;

  /** @internal */
  constructor(
    /** The instance whose jobs it runs. */
    readonly pillion: Pillion,
    { embedded, servesEndpoints = true }: { embedded: boolean; servesEndpoints?: boolean },
  ) {
    pillion.settings.refresh();
    const settings = pillion.settings.current;
    this.isEmbedded = embedded;
    this.servesEndpoints = servesEndpoints;
    this.address = pillion.redisAddress;
    this.workers = registry.runnable(settings.workers);
    this.routes = pillion.router.routesOf(this.workers.values());
    this.capsules = planCapsules(settings, this.routes);
    this.queues = [...new Set(this.capsules.flatMap(({ queues }) => queues))];
    this.concurrency = this.capsules.reduce((sum, { concurrency }) => sum + concurrency, 0);
    this.redis = new Connection(() => this.address, { keepOpen: true });
    this.trouble = new Trouble(pillion, () => this.wakeups.reconnect());
    this.wakeups = new Wakeups(this.address, (reason) => {
      pillion.logger.warn(
        `Redis refuses key tracking, so queues are polled and jobs start up to 200 ms later: ${reason}`,
      );
    });
    const statistics = new Statistics();
    this.heartbeat = new Heartbeat(this, statistics);
    this.manager = new Manager(this, statistics, this.trouble);
  }

  /** Whether `quiet` or `stop` has been called. */
  get isQuiet(): boolean {
    return this.quieting !== undefined;
  }

  /** @internal */
  get runningJobs(): Job[] {
    const oldestFirst = this.manager.processor.running.toArray().sort((a, b) => a.slotTakenAt - b.slotTakenAt);
    return oldestFirst.flatMap(({ job }) => job ?? []);
  }

  /** Why the process cannot take jobs now, or undefined if it can. For an application's own readiness check. */
  get readinessProblem(): string | undefined {
    return this.manager.health.problem ?? (this.trouble.isInOutage ? 'Redis does not answer' : undefined);
  }

  /** The port of `/metrics`, `/liveness` and `/readiness`, if they are served. */
  get metricsPort(): number | undefined {
    return this.manager.health.address?.port;
  }

  /** @internal */
  get roundTripMs(): number {
    return this.manager.pulse.roundTripMs;
  }

  /** @internal Resolves when the startup hooks have run and fetching has begun. */
  start(): Promise<void> {
    return (this.starting ??= runOutsideScope(() => this.boot()).catch(async (error: unknown) => {
      await this.stopMiddleware();
      await this.leave().catch(ignore);
      throw error;
    }));
  }

  /** Takes no more jobs. Those that are running go on. */
  quiet(): Promise<void> {
    this.manager.processor.close();
    this.manager.health.enter('quiet');
    return (this.quieting ??= (async () => {
      this.pillion.logger.info('Quiet: taking no more jobs');
      await this.starting?.catch(ignore);
      await this.callInReverse(this.pillion.handlers.quiet);
    })());
  }

  /**
   * Lets running jobs finish until the timeout, and then aborts their signals. The CLI hands back those that still
   * run, and exits. Embedded, they stay claimed until they settle or the process ends.
   */
  stop(): Promise<void> {
    return (this.stopping ??= runOutsideScope(() => this.shutDown()));
  }

  /** @internal */
  logRunningJobs(): void {
    const jobs = this.runningJobs;
    this.pillion.logger.warn({ busy: jobs.length }, `${jobs.length} of ${this.concurrency} slots are busy`);
    for (const job of jobs) {
      const duration_s = Math.round(performance.now() - job.startedAt) / 1000;
      job.logger.warn({ duration_s }, `${job.payload.class} JID-${job.jid}: running for ${duration_s} sec`);
    }
  }

  /**
   * Runs a task now and at intervals until the server stops. Its errors are reported, and it goes on. `restMs` is the
   * least pause between runs, however often the loop is woken.
   */
  every(intervalMs: number, task: LoopTask, { restMs = 0 } = {}): Loop {
    const loop = new Loop(task, { intervalMs, restMs, onError: (error) => this.reportTrouble(error) });
    this.loops.push(loop);
    return loop;
  }

  /** Calls `listener` whenever the key may have changed, and every few seconds besides. */
  watch(key: string, listener: () => void): void {
    this.wakeups.watch(key, listener);
  }

  /** @internal */
  onRecovery(listener: (recovered: Recovered) => void): void {
    this.manager.recoveryListeners.push(listener);
  }

  /** @internal Calls `listener` with each lease that the server opens, before a job is claimed under it. */
  onLease(listener: (lease: string) => void): void {
    this.manager.leaseListeners.push(listener);
  }

  /** @internal Does now what the next beat would. */
  recoverDeadPeers(): void {
    this.manager.beatNow();
  }

  /** @internal Reports an error of background work, leaving out repeats. */
  reportTrouble(error: unknown): void {
    this.trouble.report(error);
  }

  private async boot(): Promise<void> {
    const { pillion, identity, queues, concurrency } = this;
    await this.manager.serveEndpoints();
    const neighbours = new Neighbours(this);
    await neighbours.refuseSharedQueues();
    const warning = await evictionWarning(this.redis);
    if (warning) pillion.logger.error(warning);
    for (const hook of pillion.handlers.startup) await hook();

    await this.manager.takeLease();
    for (const middleware of pillion.serverMiddleware.entries) await middleware.start?.(this);
    await startCron(this);
    await this.heartbeat.publish().catch((error: unknown) => this.reportTrouble(error));
    this.heartbeat.start();
    neighbours.start();
    watchForStrandedJobs(this);
    if (pillion.settings.current.scheduler) startScheduler(this);
    this.wakeups.start((error) => this.reportTrouble(error));
    if (!this.isQuiet) this.manager.processor.open();
    this.manager.health.enter('running');
    const details = { version: VERSION, identity, redis: describeAddress(this.address), queues, concurrency };
    pillion.logger.info(details, 'Pillion started');
  }

  private async shutDown(): Promise<void> {
    const { manager, pillion } = this;
    const { processor } = manager;
    const quieted = this.quiet();
    manager.announceStop();
    const hasStarted = await this.starting?.then(() => true, ignore);
    if (!hasStarted) return;

    const finished = processor.shrunkTo(0);
    if (!(await finishesWithin(pillion.settings.current.timeout * 1000, finished))) {
      pillion.logger.warn(
        { busy: processor.running.size },
        'The shutdown timeout has passed. Aborting the running jobs',
      );
      processor.interruptAll('shutdown');
      await finishesWithin(WIND_DOWN_MS, finished);
    }
    await quieted;
    await this.callInReverse(pillion.handlers.shutdown);

    if (this.isEmbedded && processor.running.size > 0) {
      pillion.logger.warn({ busy: processor.running.size }, 'Jobs are still running. They stay claimed until they end');
      manager.linger();
      void finished.then(() => this.finish());
    } else {
      await this.finish();
    }
  }

  private async finish(): Promise<void> {
    await this.stopMiddleware();
    await this.leave().catch((error: unknown) => {
      void this.pillion.reportError(error);
      this.pillion.logger.warn('Could not sign off. Other processes will recover any jobs that are still claimed');
    });
    this.pillion.logger.info('Pillion stopped');
  }

  private async stopMiddleware(): Promise<void> {
    this.wakeups.stop();
    await finishesWithin(WIND_DOWN_MS, Promise.all(this.loops.map((loop) => loop.stop())));
    await this.callInReverse(this.pillion.serverMiddleware.entries.map((middleware) => () => middleware.stop?.(this)));
  }

  private async leave(): Promise<void> {
    try {
      const jobs = await this.manager.giveUpLease();
      if (jobs > 0) this.pillion.logger.warn({ jobs }, `Handed back ${jobs} unfinished jobs`);
      if (!this.redis.isOpen) return;
      await this.heartbeat.publish();
      await forgetProcess(this.redis, this.identity);
    } finally {
      this.redis.disconnect();
    }
  }

  private callInReverse(hooks: readonly (() => unknown)[]): Promise<void> {
    return callEach(hooks.toReversed(), [], (error) => this.pillion.reportError(error));
  }
}
