import { describeError } from '../errors';
import type { Pillion } from '../pillion';
import { isOutage } from '../redis/errors';
import { runOutsideScope } from '../worker/scope';

const REPEAT_MS = 30_000;

/** Reports the runtime's own errors without flooding the log: loops that retry meet the same one again and again. */
export class Trouble {
  private readonly reportedAt = new Map<string, number>();
  private outageSince: number | undefined;

  constructor(
    private readonly pillion: Pillion,
    private readonly afterOutage: () => void,
  ) {}

  get isInOutage(): boolean {
    return this.outageSince !== undefined;
  }

  report(error: unknown): void {
    const now = performance.now();
    if (isOutage(error)) this.outageSince ??= now;
    for (const [kind, at] of this.reportedAt) if (now - at > REPEAT_MS) this.reportedAt.delete(kind);
    const kind = isOutage(error) ? 'outage' : describeError(error).message;
    if (this.reportedAt.has(kind)) return;
    this.reportedAt.set(kind, now);
    void runOutsideScope(() => this.pillion.reportError(error));
  }

  noteContact(): void {
    if (this.outageSince === undefined) return;
    const downtime_s = Math.round(performance.now() - this.outageSince) / 1000;
    this.pillion.logger.info({ downtime_s }, 'Redis is reachable again');
    this.outageSince = undefined;
    this.reportedAt.delete('outage');
    this.afterOutage();
  }
}
