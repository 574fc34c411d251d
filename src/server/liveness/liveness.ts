import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { RedisAddress } from '../../redis/address';
import type { Connection } from '../../redis/connection';
import { RedisUnavailableError } from '../../redis/errors';
import type { Health } from '../health/health';
import type { BeatMessage, BeatThreadData } from './beat-thread';
import { openLease } from './leases';
import { processTenths, type Pulse, TURN_MS } from './pulse';
import type { LeaseTiming } from './timing';

const RETRY_PAUSE_MS = 250;

export interface LivenessOwner {
  readonly identity: string;
  readonly address: RedisAddress;
  readonly connection: Connection;
  readonly timing: LeaseTiming;
  readonly pulse: Pulse;
  readonly health: Health;
  onLease(lease: string): void;
  /** The lease was reclaimed, and another is being opened. */
  onLapse(): void;
  onBeat(deadLeases: string[]): void;
  onError(error: unknown): void;
}

/** The main thread's side of the lease: opens it, starts the thread that renews it, and replaces it if it lapses. */
export class Liveness {
  lease: string | undefined;
  /** Settled, unless a lease is being opened in place of one that has lapsed. */
  reopening = Promise.resolve();
  private thread: Worker | undefined;
  private turnTimer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(private readonly owner: LivenessOwner) {}

  async start(): Promise<void> {
    const lease = await this.open();
    if (this.thread) this.thread.postMessage(lease);
    else this.startThread();
  }

  /** Called before `start` when the thread has endpoints to serve. */
  startThread(): void {
    const { pulse, health } = this.owner;
    pulse.markTurn();
    // This timer is also what keeps a running server's process alive.
    this.turnTimer = setInterval(() => {
      pulse.markTurn();
      health.onTurn();
    }, TURN_MS);
    this.spawn();
  }

  beatNow(): void {
    if (this.lease) this.thread?.postMessage(this.lease);
  }

  /** Goes on beating, but lets the process exit. */
  unref(): void {
    this.turnTimer?.unref();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearInterval(this.turnTimer);
    await this.thread?.terminate();
  }

  lapse(lease: string): void {
    if (lease !== this.lease) return;
    this.lease = undefined;
    this.owner.onLapse();
    this.reopening = this.reopen();
  }

  private async open(): Promise<string> {
    const { connection, identity, timing, pulse } = this.owner;
    const sentAtTenths = processTenths();
    const sentAt = performance.now();
    const lease = (this.lease = await openLease(connection, identity, timing));
    pulse.roundTripMs = Math.min(performance.now() - sentAt, 1);
    pulse.renewLease(sentAtTenths, timing.validMs);
    this.owner.onLease(lease);
    return lease;
  }

  private async reopen(): Promise<void> {
    while (!this.stopped) {
      try {
        const lease = await this.open();
        return this.thread?.postMessage(lease);
      } catch (error) {
        this.owner.onError(error);
        await pause(RETRY_PAUSE_MS, undefined, { ref: false });
      }
    }
  }

  private spawn(): void {
    if (this.stopped) return;
    const { address, identity, timing, pulse, health } = this.owner;
    const endpoints = health.forThread();
    const workerData: BeatThreadData = {
      address,
      identity,
      lease: this.lease,
      timing,
      memory: pulse.memory,
      endpoints,
    };
    const transferList = endpoints ? [endpoints.channel] : [];
    // Node reads this in each thread, and the thread must trust the certificate that the main thread does.
    const env = { NODE_TLS_REJECT_UNAUTHORIZED: process.env.NODE_TLS_REJECT_UNAUTHORIZED ?? '1' };
    // No loaders or instrumentation of the application's: they would only slow the thread's start.
    this.thread = new Worker(join(__dirname, 'beat-thread.js'), { workerData, transferList, execArgv: [], env })
      .on('message', (message: BeatMessage) => this.handle(message))
      .on('error', (error) => this.owner.onError(error))
      .on('exit', () => setTimeout(() => this.spawn(), RETRY_PAUSE_MS).unref());
    this.thread.unref();
  }

  private handle(message: BeatMessage): void {
    if (this.stopped) return;
    if (message.kind === 'beat') this.owner.onBeat(message.dead);
    else if (message.kind === 'lapsed') this.lapse(message.lease);
    else this.owner.onError(new RedisUnavailableError(message.reason));
  }
}
