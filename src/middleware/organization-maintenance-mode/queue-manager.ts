import { PillionError } from '../../errors';
import type { Pillion } from '../../pillion';
import { randomHex } from '../../protocol/jid';
import { decodePayload, InvalidPayloadError, type Payload, wrapInvalidEntry } from '../../protocol/payload';
import type { Connection } from '../../redis/connection';
import { Script } from '../../redis/script';
import { holdKeys } from '../holds/hold';
import { OrganizationMaintenanceModeLogger } from './logger';
import queueManagerLua from './queue-manager.lua';
import { Resume } from './resume';

const script = new Script(queueManagerLua);

export const MAX_BATCH = 1000;
export const LEASE_MS = 10_000;
const RENEWALS_PER_SCRIPT = 500;
const TO_DEAD = '';
// What Sidekiq assumes of a payload that names none.
const DEFAULT_QUEUE = 'default';

/** An entry of a buffer, made ready for where it goes. */
type Outgoing = { queue: string; json: string } & ({ payload: Payload } | { error: InvalidPayloadError });

type CommitReply = [left: number, errors: string[], blockedQueues: string[]] | null;

export interface BatchResult {
  /** How many entries left the buffer. */
  moved: number;
  /** Whether this manager has more to do. Not so when the buffer is empty or another holds its lease. */
  hasMore: boolean;
}

/** The buffers: one list for each organization, and a set of the organizations that have one. */
export class QueueManager {
  private readonly holder = randomHex(16);
  private readonly logger: OrganizationMaintenanceModeLogger;

  constructor(
    private readonly pillion: Pillion,
    private readonly redis: Connection = pillion.redis,
  ) {
    this.logger = new OrganizationMaintenanceModeLogger(pillion);
  }

  organizationIds(): Promise<string[]> {
    return this.redis.run((redis) => redis.smembers(holdKeys.index('maintenance')));
  }

  /** Gives each buffer its 30 days again. */
  async renew(ids: readonly string[]): Promise<void> {
    for (let at = 0; at < ids.length; at += RENEWALS_PER_SCRIPT) {
      await this.redis.script(script, 'renew', ...ids.slice(at, at + RENEWALS_PER_SCRIPT));
    }
  }

  /**
   * Returns the oldest jobs to their queues, under a lease that is kept for the next batch. They leave the buffer in
   * the script that enqueues them, and only if the lease still stands, so a crash neither loses nor doubles one.
   */
  async resumeBatch(id: string, { size = MAX_BATCH, leaseMs = LEASE_MS } = {}): Promise<BatchResult> {
    const peeked = await this.redis.run((redis) =>
      script.run<Buffer[] | null>(redis, ['peek', id, this.holder, leaseMs, size], { buffers: true }),
    );
    if (!peeked?.length) return { moved: 0, hasMore: false };
    // Taken out of the reply, which ioredis keeps until a full garbage collection.
    const entries = peeked.splice(0);

    const resume = this.pillion.clientMiddleware.entries.find((middleware) => middleware instanceof Resume);
    const restore = resume?.restorer();
    const jobs = entries.map((entry) => prepare(entry, restore));
    // In two arguments, because ioredis spends more on each than all the rest costs. JSON never holds a raw NUL.
    const batch = [JSON.stringify(jobs.map(({ queue }) => queue)), jobs.map(({ json }) => json).join('\0')];
    const ends = [entries[0]!, entries.at(-1)!];
    const reply = await this.redis.script<CommitReply>(script, 'commit', id, this.holder, ...ends, ...batch);
    if (!reply) return { moved: 0, hasMore: true };

    const [left, errors, blockedQueues] = reply;
    const moved = jobs.filter(({ queue }) => !blockedQueues.includes(queue));
    const resumed = moved.filter((job) => 'payload' in job);
    this.logger.resumed(id, resumed);
    for (const job of moved) if ('error' in job) void this.pillion.reportError(buriedError(id, job.error));
    // The lease is kept, so that no other process spins on the same queue.
    if (moved.length === 0) throw new PillionError(errors.join('. '));
    return { moved: moved.length, hasMore: left > 0 };
  }

  /** Gives up the lease, if this manager holds it. */
  async unlock(id: string): Promise<void> {
    await this.redis.script(script, 'unlock', id, this.holder);
  }

  /** Sets a buffer's jobs aside for 7 days, and tells how many they were. */
  async drop(id: string): Promise<number> {
    const jobs = await this.moveAll('drop', id);
    if (jobs > 0) this.logger.dropped(id, jobs);
    return jobs;
  }

  /** Returns dropped jobs to the front of the buffer, and tells how many they were. */
  restore(id: string): Promise<number> {
    return this.moveAll('restore', id);
  }

  private async moveAll(action: 'drop' | 'restore', id: string): Promise<number> {
    for (let total = 0; ;) {
      const [moved, left] = await this.redis.script<[number, number]>(script, action, id, this.holder, LEASE_MS);
      total += moved;
      if (left === 0) return total;
    }
  }
}

function prepare(entry: Buffer, restore: ReturnType<Resume['restorer']> | undefined): Outgoing {
  try {
    const payload = decodePayload(entry);
    const queue = typeof payload.queue === 'string' && payload.queue !== '' ? payload.queue : DEFAULT_QUEUE;
    const buffered = entry.toString();
    return { queue: queue.toWellFormed(), json: restore?.(buffered, payload) ?? buffered, payload };
  } catch (error) {
    if (!(error instanceof InvalidPayloadError)) throw error;
    return { queue: TO_DEAD, json: wrapInvalidEntry(entry, DEFAULT_QUEUE, error), error };
  }
}

function buriedError(id: string, { message }: InvalidPayloadError): InvalidPayloadError {
  return new InvalidPayloadError(`${message}, so it was moved from the buffer of organization ${id} to dead`);
}
