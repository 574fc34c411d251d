import type { Pillion } from '../pillion';
import type { Server } from '../server/server';

/** A server, or a supervisor of servers. */
type Target = Pick<Server, 'quiet' | 'logRunningJobs'>;

/** Sidekiq's signals. They are trapped before the application loads: TERM would kill the process, and TSTP freeze it. */
export class Signals {
  /** Settles on the first TERM or INT. Later ones change nothing, since npm and terminals often deliver two. */
  readonly stopRequested: Promise<void>;
  private quietRequested = false;
  private target?: { server: Target; pillion: Pillion };

  constructor() {
    this.stopRequested = new Promise((resolve) => {
      for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => resolve());
    });
    process.on('SIGTSTP', () => this.quiet());
    process.on('SIGTTIN', () => this.target?.server.logRunningJobs());
  }

  forwardTo(server: Target, pillion: Pillion): void {
    this.target = { server, pillion };
    if (this.quietRequested) this.quiet();
  }

  private quiet(): void {
    this.quietRequested = true;
    this.target?.server.quiet().catch((error: unknown) => this.target?.pillion.reportError(error));
  }
}
