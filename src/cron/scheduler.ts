import type { Server } from '../server/server';
import { type Entry, isOwn, type OwnEntry } from './entry';
import { readStates, redisTime, registerEntries } from './entry-store';
import { PublishedSchedule, readPublishedEntries } from './published';
import { Timer } from './timer';
import { UnservedQueues } from './unserved-queues';

const RENEW_MS = 20_000;
const RETRY_MS = 1000;
const REGISTER_AGAIN_MS = 6 * 60 * 60_000;
// Enqueues that are under way together share one script, in which each claim takes about ten commands.
const FIRING_AT_ONCE = 40;

/** Fires a process's entries. It sleeps until the first is due, and asks Redis, never the host, what time it is. */
export class CronScheduler {
  private readonly timers: Timer[];
  private readonly published: PublishedSchedule;
  private readonly unserved: UnservedQueues;
  private registeredAt = -Infinity;
  private lastTime = 0;

  constructor(
    private readonly server: Server,
    private readonly entries: readonly Entry[],
  ) {
    const catchUpMs = server.pillion.settings.current.cronCatchUp * 1000;
    this.timers = entries.filter(isOwn).map((entry) => new Timer(server, entry, catchUpMs));
    this.published = new PublishedSchedule(entries);
    this.unserved = new UnservedQueues(server);
  }

  async start(): Promise<void> {
    const { server, timers } = this;
    const states = await this.register();
    const unshareable = timers.find((timer, index) => states[index]!.isInRuby && !timer.isShareable);
    if (unshareable) throw unshareable.sharingError();

    const now = await redisTime(server.redis);
    timers.forEach((timer, index) => timer.resume(states[index]!.cursor, now));
    server.heartbeat.info.cron = this.published.digest;
    await this.announce();
    await this.unserved.check(timers.map(({ entry }) => entry).filter(({ status }) => status === 'enabled'));

    server.every(RENEW_MS, () => this.renew());
    if (timers.length > 0) server.every(RENEW_MS, () => this.fireDue().catch((error) => this.retryAfter(error)));
  }

  /** A misspelt class looks like one of Ruby's, so an entry that nothing fires gets a warning. */
  private async announce(): Promise<void> {
    const { redis, pillion } = this.server;
    const others = this.entries.filter((entry) => !isOwn(entry));
    const summary = `Cron entries: ${this.timers.length} scheduled, ${others.length} left to Ruby`;
    pillion.logger.info({ left_to_ruby: others.map(({ name }) => name) }, summary);
    if (others.length === 0) return;

    const states = await readStates(redis, others);
    const firedByPeers = new Set((await readPublishedEntries(redis)).filter(isOwn).map(({ name }) => name));
    const orphans = others.filter(
      ({ name, status }, index) => status === 'enabled' && !states[index]!.rubyStatus && !firedByPeers.has(name),
    );
    if (orphans.length === 0) return;
    pillion.logger.warn(
      `Nothing fires these cron entries: ${orphans.map(({ name, className }) => `${name} (${className})`).join(', ')}. ` +
        'Their classes are not workers here, and sidekiq-cron has not loaded them',
    );
  }

  private async register() {
    const entries = this.timers.map(({ entry }) => entry);
    const states = await registerEntries(this.server.redis, entries);
    // A full Redis refuses it. The process works without, and `renew` tries again.
    await this.published.publish(this.server.redis).catch((error: unknown) => this.server.reportTrouble(error));
    this.registeredAt = performance.now();
    return states;
  }

  private async renew(): Promise<void> {
    const isPublished = await this.published.renew(this.server.redis);
    if (!isPublished || performance.now() - this.registeredAt > REGISTER_AGAIN_MS) await this.register();
  }

  /** Gives the time until there is more to do. */
  private async fireDue(): Promise<number | undefined> {
    if (this.server.isQuiet) return undefined;
    const now = await redisTime(this.server.redis);
    const askedAt = performance.now();
    // After Redis's clock is set back, ticks come round again, and their claims decide.
    if (now < this.lastTime) for (const timer of this.timers) if (timer.dueAt > now) timer.startAfter(now);
    this.lastTime = now;

    const due = this.timers.filter(({ dueAt }) => dueAt <= now);
    await this.unserved.check(await this.fire(due, () => now + Math.floor(performance.now() - askedAt)));

    const wakeAt = this.timers.reduce((at, { dueAt }) => Math.min(at, dueAt > now ? dueAt : now + RETRY_MS), Infinity);
    return Math.max(0, Math.ceil(wakeAt - now - (performance.now() - askedAt)) + 1);
  }

  /** Gives the entries that this process enqueued. One whose middleware is slow holds up no other. */
  private async fire(due: readonly Timer[], currentTime: () => number): Promise<OwnEntry[]> {
    const waiting = due.values();
    const fired: OwnEntry[] = [];
    const fireInTurn = async () => {
      for (const timer of waiting) {
        try {
          if (await timer.fire(currentTime())) fired.push(timer.entry);
        } catch (error) {
          this.server.reportTrouble(error);
          // A process that is stopping finishes its tick, but does not sit out an outage for each entry.
          if (this.server.isQuiet) return;
        }
      }
    };
    await Promise.all(Array.from({ length: FIRING_AT_ONCE }, fireInTurn));
    return fired;
  }

  private retryAfter(error: unknown): number {
    this.server.reportTrouble(error);
    return RETRY_MS;
  }
}
