import type { Organizations } from '../../organizations/organizations';
import { isMaintenanceState } from '../../organizations/source';
import { LEASE_MS, MAX_BATCH, type QueueManager } from './queue-manager';

// With a resumeRate, each second's jobs leave in this many batches.
const BATCHES_PER_SECOND = 10;

/**
 * Drains the buffers of organizations that are no longer under maintenance. Every process runs it in the background:
 * as a job it could be stuck behind the very backlog that it releases, or on a queue that nobody serves.
 */
export class ResumeWorker {
  /** The buffers being drained, each with the time from which its next batch may go. */
  private readonly draining = new Map<string, number>();
  private isStopped = false;

  constructor(
    private readonly organizations: Organizations,
    private readonly queueManager: QueueManager,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** The round of every minute: keeps all buffers from expiring, and checks each against its organization's row. */
  async perform(): Promise<void> {
    const ids = await this.queueManager.organizationIds();
    // Before Postgres is asked, so that jobs outlast its outage too.
    await this.queueManager.renew(ids);
    await this.select(ids);
  }

  /** Between rounds: checks only the buffers of organizations that have left the gate. */
  async catchUp(): Promise<void> {
    const ids = await this.queueManager.organizationIds();
    await this.select(ids.filter((id) => this.organizations.isKnownToBeClear(id)));
  }

  /**
   * Gives one batch to each selected buffer in turn, so that a large one holds up no other. Tells in how many
   * milliseconds to call again, or undefined when all are done.
   */
  async drain(): Promise<number | undefined> {
    for (const [id, dueAt] of this.draining) {
      if (this.isStopped) return undefined;
      if (dueAt > performance.now()) continue;
      const nextAt = await this.advance(id).catch(this.onError);
      if (nextAt === undefined) this.draining.delete(id);
      else this.draining.set(id, nextAt);
    }
    const soonest = [...this.draining.values()].reduce((a, b) => Math.min(a, b), Infinity);
    return soonest === Infinity ? undefined : Math.max(0, soonest - performance.now());
  }

  /** Leaves the rest to other processes at once. */
  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all([...this.draining.keys()].map((id) => this.queueManager.unlock(id)));
  }

  private async select(ids: string[]): Promise<void> {
    const consider = async (id: string) => {
      if ((await this.verdictOn(id)) !== 'hold' && !this.draining.has(id)) this.draining.set(id, 0);
    };
    await Promise.all(ids.filter((id) => !this.draining.has(id)).map((id) => consider(id).catch(this.onError)));
  }

  /** Looks at the state again and moves one batch. Tells when the next may go, if there is one. */
  private async advance(id: string): Promise<number | undefined> {
    const verdict = await this.verdictOn(id);
    if (verdict === 'drop') await this.queueManager.drop(id);
    if (verdict !== 'resume') {
      await this.queueManager.unlock(id);
      return undefined;
    }
    const rate = this.organizations.options.resumeRate ?? Infinity;
    const size = Math.min(MAX_BATCH, Math.ceil(rate / BATCHES_PER_SECOND));
    const startedAt = performance.now();
    // The lease spans the pause, which is what makes the rate hold for the whole fleet.
    const leaseMs = LEASE_MS + Math.ceil((size / rate) * 1000);
    const { moved, hasMore } = await this.queueManager.resumeBatch(id, { size, leaseMs });
    return hasMore ? startedAt + (moved / rate) * 1000 : undefined;
  }

  private async verdictOn(id: string): Promise<'hold' | 'resume' | 'drop'> {
    const key = this.organizations.keyOf(id);
    const state = await this.organizations.stateOf(key);
    if (state === undefined) return 'drop';
    return isMaintenanceState(state) && (await this.organizations.isEnforced(key)) ? 'hold' : 'resume';
  }
}
