import type { Logger } from 'pino';
import type { Child } from './child';

const MAX_BACKOFF_SECONDS = 30;
/** A child that lived this long was healthy, whatever ended it. */
const HEALTHY_MS = 60_000;
const MEGABYTE = 1024 * 1024;

export interface SlotOptions {
  logger: Logger;
  maxMemoryMb: number | undefined;
  /** Gives nothing once the cluster is quiet or stopping. */
  spawn(): Child | undefined;
  isOpen(): boolean;
}

/** One place in the cluster, which it keeps filled with a child. */
export class Slot {
  child: Child | undefined;
  private lossesInARow = 0;
  private restart: NodeJS.Timeout | undefined;

  constructor(private readonly options: SlotOptions) {}

  /**
   * Starts a child, and stops the one before it only when the new one takes jobs, so that broken code replaces nothing.
   * Tells whether the new one did.
   */
  async renew(): Promise<boolean> {
    const fresh = this.options.spawn();
    if (!(await fresh?.started)) return false;
    const old = this.child;
    this.lossesInARow = 0;
    this.fill(fresh);
    await old?.stop();
    return true;
  }

  private fill(child: Child | undefined): void {
    clearTimeout(this.restart);
    this.child = child;
    if (!child) return;
    const { maxMemoryMb = Infinity } = this.options;
    void child.ended.then((how) => this.lose(child, `ended with ${how}`));
    child.onStatus = ({ rssBytes }) => {
      if (rssBytes <= maxMemoryMb * MEGABYTE) return;
      this.lose(child, `uses ${Math.ceil(rssBytes / MEGABYTE)} MB, over the limit of ${maxMemoryMb} MB`);
      void child.stop();
    };
  }

  private lose(child: Child, what: string): void {
    if (child !== this.child) return;
    this.child = undefined;
    if (!this.options.isOpen()) return;
    if (performance.now() - child.bornAt >= HEALTHY_MS) this.lossesInARow = 0;
    const seconds = this.lossesInARow === 0 ? 0 : Math.min(2 ** (this.lossesInARow - 1), MAX_BACKOFF_SECONDS);
    this.lossesInARow++;
    this.options.logger.warn(
      { child: child.pid, restart_in_s: seconds },
      `Process ${child.pid} ${what}. Starting another ${seconds === 0 ? 'now' : `in ${seconds} s`}`,
    );
    this.restart = setTimeout(() => this.fill(this.options.spawn()), seconds * 1000);
  }
}
