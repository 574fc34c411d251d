import type { OutgoingJob } from '../client/outgoing-job';
import type { LuaModule } from '../redis/script';
import type { Fate } from '../server/fate';
import type { Job } from '../server/job';
import type { Server } from '../server/server';
import type { WorkerDefinition } from '../worker/definition';

/** Runs the rest of the chain. Return or await what it gives. */
export type Next = () => Promise<void>;

export interface Middleware<J> {
  /** How `insertBefore`, `insertAfter` and `remove` refer to it. */
  readonly name: string;
  /** Asked once per worker, and again when the settings change. Where it says no, the middleware costs nothing. */
  appliesTo?(worker: WorkerDefinition): boolean;
  /** Wraps the rest of the chain. It stops the job by not calling `next`. */
  call?(job: J, next: Next): unknown;
}

/** Takes part in each enqueue. It needs only a name, and the members that it uses. */
export interface ClientMiddleware extends Middleware<OutgoingJob> {
  /** Asked about every job of a `performBulk` before any enters the chain. If it throws, none is enqueued. */
  vet?(job: OutgoingJob): void;
  /** Given the job when no `call` can change it any more, just before the push. If it throws, the enqueue fails. */
  pushing?(job: OutgoingJob): void;
  /** Told of every job once its `status` is final. */
  settled?(job: OutgoingJob): void;
}

/** Takes part in each run of a job. It needs only a name, and the members that it uses. */
export interface ServerMiddleware extends Middleware<Job> {
  /** Told when a job has passed every check, just before `perform`. If it throws, the job fails. */
  performing?(job: Job): void;
  /** Given every job first, also one that will not enter the chain. If it throws, the job goes to `dead`. */
  received?(job: Job): void;
  /**
   * Told of every job once its fate is decided and before that is committed, also when the job never reached this
   * middleware. It can still add steps with `job.atAcknowledgement`.
   */
  settled?(job: Job, fate: Fate): void;
  /** The modules of the undo steps that it leaves at admission. A process needs them to recover a dead peer's jobs. */
  readonly lua?: readonly LuaModule[];
  /** Awaited before a server's first fetch. The place for `server.every` and `server.watch`. */
  start?(server: Server): void | Promise<void>;
  /** Awaited when the server has stopped running jobs. */
  stop?(server: Server): void | Promise<void>;
}
