import { PillionError, show } from '../errors';
import type { Server } from '../server/server';
import { enqueueEntry } from './enqueue';
import { expressionOf, type OwnEntry } from './entry';
import { claimStep, forgoTick, isoSecond, type Refusal } from './entry-store';
import type { CronExpression } from './expression/cron-expression';

// A running process fires a tick this late whatever the catch-up window is, as sidekiq-cron does.
const GRACE_MS = 60_000;

/** One entry in one process: when it is next due, and what to do then. All times are Redis's. */
export class Timer {
  dueAt = Infinity;
  private readonly expression: CronExpression;

  constructor(
    private readonly server: Server,
    readonly entry: OwnEntry,
    private readonly catchUpMs: number,
  ) {
    this.expression = expressionOf(entry);
  }

  /** Ruby takes a missing time zone or queue from Rails, and would fire at other times or onto another queue. */
  get isShareable(): boolean {
    return this.expression.namesZone && !this.expression.isDisputed && this.entry.job.namesQueue;
  }

  sharingError(): PillionError {
    const { name, place, job } = this.entry;
    const missing = [
      this.expression.isDisputed && 'a cron without ~ or %',
      !this.expression.namesZone && 'a time zone after its cron',
      !job.namesQueue && 'a queue',
    ];
    return new PillionError(
      `${place}: sidekiq-cron also has the entry ${show(name)}, and may fire it at other times or onto another queue. Give it ` +
        `${missing.filter(Boolean).join(' and ')}, or remove it from Ruby with Sidekiq::Cron::Job.destroy.`,
    );
  }

  startAfter(time: number): void {
    this.dueAt = this.expression.next(time);
  }

  /** Picks up where the processes before this one left off. */
  resume(cursor: number, now: number): void {
    this.startAfter(cursor);
    if (this.dueAt <= now) this.skipIfOlderThan(this.catchUpMs, now);
  }

  /** Fires the latest due tick, and tells whether this process enqueued it. After an error the tick is still due. */
  async fire(now: number): Promise<boolean> {
    if (this.skipIfOlderThan(Math.max(this.catchUpMs, GRACE_MS), now)) return false;
    const { entry, server, dueAt: at } = this;
    const tick = { at, echo: this.expression.echoOf(at), isShareable: this.isShareable };
    let refusal: Refusal | undefined;
    const claim = claimStep(entry, tick, (reason) => (refusal = reason));
    const jid = await enqueueEntry(server.pillion, entry, claim, now);

    if (refusal === 'early') return false;
    if (refusal === 'unshareable') server.reportTrouble(this.sharingError());
    if (jid) server.pillion.logger.debug({ ...this.logFields, jid }, `Enqueued the cron entry '${entry.name}'`);
    else if (!refusal) await forgoTick(server.redis, entry, tick);
    this.startAfter(at);
    return jid !== null;
  }

  private get logFields() {
    return { cron_entry: this.entry.name, tick: isoSecond(this.dueAt) };
  }

  /** However many ticks have been missed, only the latest counts. */
  private skipIfOlderThan(limitMs: number, now: number): boolean {
    this.dueAt = this.expression.latest(this.dueAt, now);
    if (now - this.dueAt <= limitMs) return false;
    const message = `The cron entry '${this.entry.name}' was due longer ago than cronCatchUp, and is not made up`;
    if (this.entry.status === 'enabled') this.server.pillion.logger.warn(this.logFields, message);
    this.startAfter(now);
    return true;
  }
}
