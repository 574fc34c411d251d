import { keys } from '../protocol/keys';
import { Connection } from '../redis/connection';
import { finishesWithin } from '../support/promises';
import { Exchange } from './fetching/exchange';
import { Health } from './health/health';
import { abandonLease, markStopping } from './liveness/leases';
import { Liveness } from './liveness/liveness';
import { Pulse } from './liveness/pulse';
import { forgetProcess, type Recovered, recoverLease } from './liveness/recovery';
import { type LeaseTiming, leaseTiming } from './liveness/timing';
import type { Statistics } from './presence/statistics';
import { Processor } from './processor';
import type { Server } from './server';
import type { Trouble } from './trouble';

const LAST_COMMITS_MS = 3000;

/** Joins fetching, processing and the lease: what happens to the one when something happens to the others. */
export class Manager {
  readonly pulse: Pulse;
  readonly processor: Processor;
  readonly health: Health;
  /** Called when this process has recovered a dead one's jobs. */
  readonly recoveryListeners: ((recovered: Recovered) => void)[] = [];
  /** Called with each new lease, before any job is claimed under it. */
  readonly leaseListeners: ((lease: string) => void)[] = [];
  /** The exchange has one to itself, so that nothing stands in line before it. */
  private readonly connection: Connection;
  private readonly timing: LeaseTiming;
  private readonly liveness: Liveness;
  private exchange: Exchange | undefined;
  private isStopping = false;

  constructor(
    private readonly server: Server,
    statistics: Statistics,
    private readonly trouble: Trouble,
  ) {
    const { pillion, address, identity, workers, capsules, servesEndpoints } = server;
    this.connection = new Connection(() => address, { keepOpen: true });
    this.pulse = Pulse.forCapsules(capsules.length);
    this.processor = new Processor(pillion, workers, capsules, this.pulse, statistics, () => this.exchange?.request());
    this.health = new Health({
      pillion,
      servesEndpoints,
      exchange: () => this.exchange,
      onError: (error) => trouble.report(error),
    });
    this.timing = leaseTiming(pillion.settings.current.livenessTimeout);
    this.liveness = new Liveness({
      identity,
      address,
      connection: server.redis,
      timing: this.timing,
      pulse: this.pulse,
      health: this.health,
      onLease: (lease) => this.adopt(lease),
      onLapse: () => this.dropClaims(),
      onBeat: (dead) => this.afterBeat(dead),
      onError: (error) => trouble.report(error),
    });
    for (const capsule of this.processor.capsules) {
      const wake = () => {
        capsule.wake();
        this.exchange?.requestNow();
      };
      for (const key of [keys.pausedQueues, ...capsule.plan.queues.map(keys.queue)]) server.watch(key, wake);
    }
  }

  /** Opens the metrics port, if there is one, so that probes are answered while the process starts. */
  async serveEndpoints(): Promise<void> {
    if (!this.health.address) return;
    this.liveness.startThread();
    await this.health.listening;
  }

  async takeLease(): Promise<void> {
    await Promise.all([this.connection.open(), this.liveness.start()]);
  }

  beatNow(): void {
    this.liveness.beatNow();
  }

  /** From now on a death of this process counts against no job. */
  announceStop(): void {
    this.isStopping = true;
    const { lease } = this.liveness;
    if (lease) markStopping(this.server.redis, lease).catch((error: unknown) => this.trouble.report(error));
  }

  /** Keeps the lease for the jobs that still run, without keeping the process alive. */
  linger(): void {
    this.liveness.unref();
  }

  /** Commits what is finished, and hands back what is not. Tells how many jobs that was. */
  async giveUpLease(): Promise<number> {
    if (this.exchange) await finishesWithin(LAST_COMMITS_MS, this.exchange.idle());
    // A lease that nobody gave up would stand for a silent process, and so in the way of a maintenance all-clear.
    await finishesWithin(LAST_COMMITS_MS, this.liveness.reopening);
    this.exchange?.end();
    this.connection.disconnect();
    await this.liveness.stop();
    const { lease } = this.liveness;
    if (!lease) return 0;
    await abandonLease(this.server.redis, lease, { wasStopped: true, afterMs: this.timing.silenceMs });
    return (await this.recover(lease, this.claimsToKeepUntilExit())).jobs;
  }

  /** Only the exit ends a handler that ignores its signal. Until then, its limit's slot and its cookie are in use. */
  private claimsToKeepUntilExit(): Set<string> {
    const claims = this.processor.running.toArray().filter(({ undo, job }) => undo.length > 0 && job?.performed);
    if (claims.length > 0) {
      const message = `${claims.length} unfinished jobs keep a slot or a cookie. Another process will hand them back`;
      this.server.pillion.logger.warn({ jobs: claims.length }, message);
    }
    return new Set(claims.map(({ id }) => id));
  }

  private adopt(lease: string): void {
    const { connection, pulse, processor } = this;
    for (const listener of this.leaseListeners) listener(lease);
    this.exchange = new Exchange(lease, {
      connection,
      pulse,
      capsules: processor.capsules,
      openClaimIds: () =>
        [...processor.running.toArray(), ...processor.capsules.flatMap((each) => each.waitingClaims)].map(
          ({ id }) => id,
        ),
      onLapse: () => this.liveness.lapse(lease),
      onError: (error) => this.trouble.report(error),
    });
    if (this.isStopping) this.announceStop();
    for (const capsule of processor.capsules) capsule.wake();
    this.exchange.request();
  }

  private dropClaims(): void {
    this.server.pillion.logger.warn(
      { running: this.processor.running.size },
      'This process was presumed dead, or Redis lost its data. Its running jobs are aborted, and it starts afresh',
    );
    this.processor.interruptAll('reclaimed');
    this.exchange?.end();
    this.exchange = undefined;
    this.processor.handBackWaiting();
  }

  private afterBeat(deadLeases: string[]): void {
    this.trouble.noteContact();
    // Fetching stands still while the lease is in doubt.
    this.exchange?.request();
    for (const lease of deadLeases) this.recoverPeer(lease).catch((error: unknown) => this.trouble.report(error));
  }

  private async recoverPeer(lease: string): Promise<void> {
    const recovered = await this.recover(lease);
    const { identity, jobs } = recovered;
    if (identity && identity !== this.server.identity) await forgetProcess(this.server.redis, identity);
    if (jobs === 0) return;
    this.server.pillion.logger.warn({ identity, jobs }, `Recovered ${jobs} jobs from the dead process ${identity}`);
    for (const listener of this.recoveryListeners) listener(recovered);
  }

  private recover(lease: string, spared?: ReadonlySet<string>): Promise<Recovered> {
    const undoModules = this.server.pillion.serverMiddleware.entries.flatMap(({ lua = [] }) => lua);
    return recoverLease(this.server.redis, lease, undoModules, spared);
  }
}
