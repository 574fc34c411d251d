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

/**
 * Sends jobs to Redis. Those that are added in one tick, or while a batch is under way, travel together. Batches are
 * numbered and go one at a time, so Redis can tell one that is sent again from a new one.
 */
export class Producer implements Outbox {
  private readonly script = new Script(pushLua);
  private readonly receiptKey = `pillion:receipt:${randomHex(24)}`;
  private sequence = 0;
  private readonly waiting: Batch[] = [];
  private sending: Promise<void> | undefined;

  constructor(private readonly connection: Connection) {}

  add(job: OutgoingJob): Promise<void> {
    const payload = job.encode();
    let batch = this.waiting.at(-1);
    if (!batch || batch.isFull) this.waiting.push((batch = new Batch()));
    this.sending ??= runOutsideScope(() => this.sendWaiting());
    return batch.add(job, payload);
  }

  /** Resolves once every job added so far has its outcome. */
  async drain(): Promise<void> {
    await this.sending;
  }

  private async sendWaiting(): Promise<void> {
    for (;;) {
      // A tick that is queued from a promise job runs after all the others, whose enqueues so join this batch.
      await Promise.resolve().then(() => new Promise((resolve) => process.nextTick(resolve)));
      const batch = this.waiting.shift();
      if (!batch) break;
      await this.send(batch);
    }
    this.sending = undefined;
  }

  private async send(batch: Batch): Promise<void> {
    const delivery = new Delivery(this.connection, this.script);
    try {
      const reply = await delivery.send([this.receiptKey, ++this.sequence, ...batch.toArguments(this.script)]);
      batch.complete(JSON.parse(reply) as PushReply);
    } catch (error) {
      const reason = describeError(error).message;
      batch.fail(delivery.mayHaveArrived ? 'unknown' : 'not_enqueued', reason);
      // They have waited through the same outage, and must not each wait for as long again.
      if (isOutage(error)) for (const unsent of this.waiting.splice(0)) unsent.fail('not_enqueued', reason);
    }
  }
}
