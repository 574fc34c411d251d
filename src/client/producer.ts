import { describeError } from '../errors';
import { randomHex } from '../protocol/jid';
import type { Connection } from '../redis/connection';
import { isOutage } from '../redis/errors';
import { Script } from '../redis/script';
import { runOutsideScope } from '../worker/scope';
import { Batch, type PushReply } from './batch';
import type { Outbox } from './client';
import { Delivery } from './delivery';
import type { OutgoingJob } from './outgoing-job';
import pushLua from './push.lua';

const LANES = 16;
const NOW = Promise.resolve();
// Taken now: a tick that a test's fake timers had swallowed would stop all later enqueues.
const nextTick = process.nextTick.bind(process);

/** Carries one numbered batch at a time, so that Redis can tell a batch that is sent again from a new one. */
interface Lane {
  readonly receiptKey: string;
  sequence: number;
}

/** Sends jobs to Redis. Those that are added in one tick, or while every lane is in use, travel together. */
export class Producer implements Outbox {
  private readonly script = new Script(pushLua);
  private readonly freeLanes: Lane[];
  private readonly waiting: Batch[] = [];
  private isDispatchDue = false;
  private onDrained: (() => void)[] = [];

  constructor(private readonly connection: Connection) {
    const producer = randomHex(24);
    this.freeLanes = Array.from({ length: LANES }, (_, lane) => ({
      receiptKey: `pillion:receipt:${producer}:${lane}`,
      sequence: 0,
    }));
  }

  add(job: OutgoingJob): Promise<void> {
    const payload = job.encode();
    let batch = this.waiting.at(-1);
    if (!batch || batch.isFull) this.waiting.push((batch = new Batch()));
    const settled = batch.add(job, payload);
    if (this.freeLanes.length > 0 && batch.isReady(LANES - this.freeLanes.length)) this.dispatch();
    else if (!this.isDispatchDue) this.dispatchAfterTick();
    return settled;
  }

  /** Resolves once every job added so far has its outcome. */
  drain(): Promise<void> {
    return this.isIdle ? NOW : new Promise((resolve) => this.onDrained.push(resolve));
  }

  private get isIdle(): boolean {
    return this.waiting.length === 0 && this.freeLanes.length === LANES;
  }

  private dispatchAfterTick(): void {
    this.isDispatchDue = true;
    // A tick that is queued from a promise job runs after all the others, whose enqueues so join this batch.
    void NOW.then(() =>
      nextTick(() => {
        this.isDispatchDue = false;
        this.dispatch();
      }),
    );
  }

  private dispatch(): void {
    runOutsideScope(() => {
      while (this.waiting.length > 0 && this.freeLanes.length > 0) {
        void this.send(this.waiting.shift()!, this.freeLanes.pop()!);
      }
    });
  }

  private async send(batch: Batch, lane: Lane): Promise<void> {
    const delivery = new Delivery(this.connection, this.script);
    try {
      const reply = await delivery.send([lane.receiptKey, ++lane.sequence, ...batch.toArguments(this.script)]);
      batch.complete(JSON.parse(reply) as PushReply);
    } catch (error) {
      const reason = describeError(error).message;
      batch.fail(delivery.mayHaveArrived ? 'unknown' : 'not_enqueued', reason);
      // They have waited through the same outage, and must not each wait for as long again.
      if (isOutage(error)) for (const unsent of this.waiting.splice(0)) unsent.fail('not_enqueued', reason);
    }
    this.freeLanes.push(lane);
    if (this.isIdle) for (const resolve of this.onDrained.splice(0)) resolve();
    else this.dispatch();
  }
}
