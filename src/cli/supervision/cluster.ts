import type { Logger } from 'pino';
import { PillionError } from '../../errors';
import type { ServerFlags } from '../server-flags';
import { Child } from './child';
import { ClusterMetrics } from './cluster-metrics';
import { Slot } from './slot';

// A stopping server takes up to 5 s past its timeout for aborted jobs and last commits. The rest is for its hooks.
const GRACE_SECONDS = 10;

export interface ClusterOptions {
  logger: Logger;
  /** One for each process. */
  members: { title: string; flags: ServerFlags }[];
  env: NodeJS.ProcessEnv;
  maxMemoryMb: number | undefined;
}

/** Keeps a number of server processes running. */
export class Cluster {
  /** Those that are starting or stopping too. */
  readonly children = new Set<Child>();
  readonly metrics = new ClusterMetrics(this.children);
  private readonly slots: Slot[];
  private readonly emptied = Promise.withResolvers<void>();
  private isOpen = true;
  private rollout: Promise<unknown> = Promise.resolve();
  private isRolloutWaiting = false;

  constructor(private readonly options: ClusterOptions) {
    const { logger, members, maxMemoryMb } = options;
    const isOpen = () => this.isOpen;
    this.slots = members.map((member) => new Slot({ logger, maxMemoryMb, isOpen, spawn: () => this.spawn(member) }));
  }

  /** Settles when the cluster is quiet or stopping, and its last child has ended. */
  get finished(): Promise<void> {
    return this.emptied.promise;
  }

  get readinessProblem(): string | undefined {
    if (!this.isOpen) return 'The cluster is quiet';
    return this.slots
      .map(({ child }) => (child?.status ? child.status.problem : 'A process is starting'))
      .find(Boolean);
  }

  /** For how long the event loop of the most blocked child has not turned. */
  get stallMs(): number {
    const now = performance.now();
    return Math.max(0, ...Array.from(this.children, ({ status }) => now - (status?.at ?? now)));
  }

  /** Rejects if a child cannot start: the next would fail for the same reason, and a deploy should see that. */
  async start(): Promise<void> {
    const starts = this.slots.map(async (slot) => {
      if (!(await slot.renew()) && this.isOpen) throw new PillionError('A process of the cluster could not start.');
    });
    this.rollout = Promise.allSettled(starts);
    await Promise.all(starts);
    if (this.isOpen) this.options.logger.info({ processes: this.slots.length }, 'Cluster started');
  }

  /** Replaces the children one at a time. Asked again meanwhile, it goes round once more. */
  restart(): void {
    if (this.isRolloutWaiting) return;
    this.isRolloutWaiting = true;
    this.rollout = this.rollout.then(() => {
      this.isRolloutWaiting = false;
      return this.roll();
    });
  }

  quiet(): Promise<void> {
    this.close();
    for (const child of this.children) child.tell({ kind: 'signal', signal: 'SIGTSTP' });
    return Promise.resolve();
  }

  logRunningJobs(): void {
    for (const child of this.children) child.tell({ kind: 'signal', signal: 'SIGTTIN' });
  }

  async stop(): Promise<void> {
    this.close();
    await Promise.all(Array.from(this.children, (child) => child.stop()));
    this.options.logger.info('Cluster stopped');
  }

  private close(): void {
    this.isOpen = false;
    if (this.children.size === 0) this.emptied.resolve();
  }

  private async roll(): Promise<void> {
    const { logger } = this.options;
    if (!this.isOpen) return logger.warn('The cluster is quiet, so it is not restarted');
    logger.info('Restarting the processes, one at a time');
    for (const slot of this.slots) {
      if (await slot.renew()) continue;
      if (this.isOpen) logger.error('The restart is called off: a new process could not start. The old ones go on');
      return;
    }
    logger.info('Cluster restarted');
  }

  private spawn(member: ClusterOptions['members'][number]): Child | undefined {
    if (!this.isOpen) return undefined;
    const { logger, env } = this.options;
    const child = new Child({
      ...member,
      logger,
      env,
      servesEndpoints: false,
      hasSiblings: true,
      graceSeconds: GRACE_SECONDS,
    });
    this.children.add(child);
    void child.ended.then(() => this.bury(child));
    return child;
  }

  private bury(child: Child): void {
    this.children.delete(child);
    this.metrics.inherit(child);
    for (const sibling of this.children) sibling.tell({ kind: 'recover' });
    if (!this.isOpen) this.close();
  }
}
