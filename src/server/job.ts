import type { Logger } from 'pino';
import { PillionError } from '../errors';
import type { Pillion } from '../pillion';
import { editPayload } from '../protocol/edit-payload';
import { fitForRuby } from '../protocol/fit-for-ruby';
import { newJid } from '../protocol/jid';
import type { JsonObject } from '../protocol/json';
import type { Payload } from '../protocol/payload';
import { readTimestamp } from '../protocol/timestamps';
import { deliverResults, type Step, type Verdict } from '../redis/step';
import { epochMsAt } from '../support/wall-clock';
import { copyContext } from '../worker/context-fields';
import type { WorkerDefinition } from '../worker/definition';
import type { Scope } from '../worker/scope';
import { crashesOf } from './crashes';
import type { Fate } from './fate';

/** Where a job came from: on a server, a claim in Redis. */
export interface JobSource {
  /** @internal */
  readonly queue: string;
  /** The payload's bytes. */
  readonly entry: Buffer;
  /** @internal Whether the job is still surely this process's to run. */
  mayStart(): boolean;
  /** @internal Whether a job that can stop and continue later should do so now. */
  shouldYield(): boolean;
  /** @internal Commits admission steps. `gone` means that the job is no longer claimed. */
  admit(steps: readonly Step[], undo: readonly Step[]): Promise<Verdict | 'gone' | undefined>;
}

const REFUSED_DELAY_SECONDS = 5;

/** A job that is being run, as server middleware and handlers see it. */
export class Job {
  readonly jid: string;
  /** @internal */
  readonly scope: Scope = { job: this, context: undefined };
  /** @internal When it got its slot, by `performance.now()`. */
  readonly startedAt = performance.now();
  /** From when it got its slot until its fate was decided. Read it in `settled`. */
  durationMs = 0;
  /** @internal For how long it queued and was held before a limit released it, which set its `enqueued_at`. */
  earlierWaitSeconds = 0;
  /** @internal Whether `perform` was called. */
  performed = false;
  /** @internal Set by `skip`, `defer`, `hold` and `putBack`. */
  chosenFate: Fate | undefined;
  /** @internal Why the runtime wants the job to stop. */
  interruption: 'shutdown' | 'reclaimed' | undefined;
  /** @internal */
  acknowledgementSteps: Step[] | undefined;
  /** @internal */
  logFields: Record<string, unknown> | undefined;
  private admissionSteps: Step[] | undefined;
  private undoSteps: Step[] | undefined;
  private changes: JsonObject | undefined;
  private waited: number | undefined;
  private stored: string | undefined;
  private fitted: string | undefined;
  private controller: AbortController | undefined;
  private signalWasRead = false;
  private childLogger: Logger | undefined;

  /** @internal */
  constructor(
    /** Changes to it reach later middleware and `perform`, and are not stored. To store one, use `keep`. */
    public payload: Payload,
    readonly worker: WorkerDefinition,
    /** Its `entry` is the payload as Redis had it. */
    readonly source: JobSource,
    /** The instance that runs it. */
    readonly owner: Pillion,
  ) {
    this.jid = typeof payload.jid === 'string' ? payload.jid : newJid();
    if (this.jid !== payload.jid) this.keep({ jid: this.jid });
    // A job that was moved here by hand names its old queue, and would return there from `schedule`.
    if (payload.queue !== source.queue) this.keep({ queue: source.queue });
  }

  /** The queue that it was taken from. */
  get queue(): string {
    return this.source.queue;
  }

  /** Which run this is, from 1. */
  get attempt(): number {
    const retries = this.payload.retry_count;
    return Number.isInteger(retries) ? Math.max(1, (retries as number) + 2) : 1;
  }

  /** From its `enqueued_at` until it got its slot. */
  get waitedSeconds(): number | undefined {
    if (this.waited !== undefined) return this.waited;
    const enqueuedAt = readTimestamp(this.payload.enqueued_at);
    if (enqueuedAt === undefined) return undefined;
    return (this.waited = Math.max(0, Math.round(epochMsAt(this.startedAt) - enqueuedAt)) / 1000);
  }

  /** `waitedSeconds` plus the time that a limit held it: what its urgency's target is about. */
  get latencySeconds(): number | undefined {
    const waited = this.waitedSeconds;
    return waited === undefined ? undefined : Math.round((waited + this.earlierWaitSeconds) * 1000) / 1000;
  }

  /** Whether a process died while it had this job. */
  get wasRecovered(): boolean {
    return crashesOf(this.payload) > 0;
  }

  /** A logger whose lines carry the job's class, jid, queue and context. */
  get logger(): Logger {
    const { payload, jid, queue, logFields } = this;
    return (this.childLogger ??= this.owner.logger.child({
      ...copyContext(payload, { class: payload.class, jid, queue }),
      ...logFields,
    }));
  }

  /** Adds fields to the job's later log lines. */
  addLogFields(fields: Record<string, unknown>): void {
    this.logFields = this.logFields ? { ...this.logFields, ...fields } : fields;
    this.childLogger = undefined;
  }

  /** The worker's `this.signal`. Once it is read, a job that returns after a shutdown's abort goes back to its queue. */
  get signal(): AbortSignal {
    this.signalWasRead = true;
    return (this.controller ??= new AbortController()).signal;
  }

  /** @internal Whether the handler could have seen an abort, and so may have returned with its work unfinished. */
  get watchesSignal(): boolean {
    return this.signalWasRead;
  }

  /** Unlike `signal.aborted`, this does not count as reading `signal`. */
  get isAborted(): boolean {
    return this.controller?.signal.aborted ?? false;
  }

  /** Aborts `signal`. It is up to the handler to stop. */
  abort(reason: unknown): void {
    (this.controller ??= new AbortController()).abort(reason);
  }

  /** Ends the job without running it. Not calling `next` does the same, under the status `dropped`. */
  skip(status: string): void {
    this.chosenFate = { kind: 'skipped', status };
  }

  /** Puts the job in `schedule`, spending no retry. Call it in place of `next`. */
  defer(delaySeconds: number, by: string): void {
    if (!Number.isFinite(delaySeconds)) throw new PillionError('job.defer needs a number of seconds.');
    this.chosenFate = { kind: 'deferred', delaySeconds, by };
  }

  /** Leaves the job to `step`, which must store `job.payload()` or raise. Call it in place of `next`. */
  hold(step: Step, status: string): void {
    this.chosenFate = { kind: 'held', step, status };
  }

  /** Returns the job to the front of its queue. */
  putBack(): void {
    this.chosenFate = { kind: 'returned' };
  }

  /** Sets fields in the payload, also in the one that is stored if the job is retried, deferred, held or put back. */
  keep(fields: JsonObject): void {
    Object.assign(this.payload, fields);
    Object.assign((this.changes ??= {}), fields);
    this.stored = this.fitted = undefined;
  }

  /** @internal */
  get hasKeptChanges(): boolean {
    return this.changes !== undefined;
  }

  /**
   * The JSON to store: the original bytes, with the changes given to `keep`. Throws if Ruby could not parse it.
   * @internal
   */
  storedPayload(): string {
    return (this.stored ??= editPayload(this.source.entry.toString(), this.changes ?? {}));
  }

  /**
   * The same for `retry`, `schedule` and `dead`, where Sidekiq's pages and poller must be able to read it.
   * @internal
   */
  payloadForSet(): string {
    return (this.fitted ??= fitForRuby(this.storedPayload()));
  }

  /**
   * Runs a step in Redis before `perform`. `undo` runs when the claim ends, however it ends, also by a crash. After a
   * lost reply a step runs again, and `undo` runs even if the job was refused, so both must be idempotent.
   */
  atAdmission(step: Step, undo?: Step): void {
    (this.admissionSteps ??= []).push(step);
    if (undo) (this.undoSteps ??= []).push(undo);
  }

  /** @internal */
  get awaitsAdmission(): boolean {
    return this.admissionSteps !== undefined;
  }

  /**
   * Commits the admission steps given so far, and tells whether the job may go on. The runtime does so before
   * `perform`; middleware calls it when it needs a step's result sooner.
   */
  async admit(): Promise<boolean> {
    const steps = this.admissionSteps;
    if (!steps) return true;
    this.admissionSteps = undefined;
    const verdict = await this.source.admit(steps, this.undoSteps ?? []);
    if (!verdict) return true;
    if (verdict === 'gone') {
      this.chosenFate = { kind: 'reclaimed' };
      return false;
    }
    // The step that refused may choose better in its onResult. If it does not, the job must still not be lost.
    if (verdict.stop) this.defer(REFUSED_DELAY_SECONDS, 'admission');
    if (verdict.error) this.logger.error(`An admission step failed in Redis: ${verdict.error}`);
    deliverResults(steps, verdict);
    return !verdict.stop;
  }

  /** Runs a step atomically with the job's acknowledgement, after the job has been moved. */
  atAcknowledgement(step: Step): void {
    (this.acknowledgementSteps ??= []).push(step);
  }
}
