import { PillionError, show } from '../errors';
import { unfitFields } from '../protocol/fit-for-ruby';
import { newJid } from '../protocol/jid';
import { type Json, type JsonObject, parseJson } from '../protocol/json';
import type { Payload } from '../protocol/payload';
import { encodeArguments, type StrictValue } from '../protocol/strict-json';
import { readTimestamp, writeTimestamp } from '../protocol/timestamps';
import type { Step } from '../redis/step';
import { text } from '../settings/rules';
import type { WorkerDefinition } from '../worker/definition';
import { Fields } from './fields';

/** A job on its way to Redis, as client middleware sees it. */
export class OutgoingJob {
  /** `cancelled` until it reaches the end of the chain. A push step that refuses it makes it `dropped`. */
  status: 'cancelled' | 'pending' | 'enqueued' | 'dropped' | 'failed' = 'cancelled';
  /** Why it `failed`. */
  error: Error | undefined;
  /** @internal */
  steps: Step[] | undefined;
  /** @internal One object for all the jobs of a `performBulk`, by which middleware can do its work once for them. */
  bulk: object | undefined;
  private ownJid = newJid();
  private createdAt: number | undefined;
  private expanded: Payload | undefined;

  /** @internal */
  constructor(
    readonly worker: WorkerDefinition,
    private fields: Fields,
    private args: StrictValue | string,
    /** When it is due, in epoch milliseconds. Undefined for a job that goes straight to its queue. */
    public at: number | undefined,
  ) {}

  /**
   * The payload, to read and to change freely. It is built when first asked for and must then be encoded afresh, so
   * middleware that runs for every job does better with the members below.
   */
  get payload(): Payload {
    return (this.expanded ??= {
      ...this.fields.values,
      args: parseJson(this.encodeArgs()) as Json[],
      jid: this.ownJid,
    } as Payload);
  }

  get jid(): string {
    return this.expanded ? (this.expanded.jid as string) : this.ownJid;
  }

  /** Where it will go. To send it elsewhere, set `payload.queue`. */
  get queue(): string {
    return this.expanded ? (this.expanded.queue as string) : this.fields.queue;
  }

  /** The arguments as a JSON array. */
  get argsJson(): string {
    return this.expanded ? encodeArguments(this.expanded.args, this.worker.name) : this.encodeArgs();
  }

  /** @internal A bound on the bytes of `argsJson`, known without encoding it. It may be Infinity. */
  get maxArgsBytes(): number {
    return this.expanded || typeof this.args === 'string' ? Infinity : this.args.maxBytes;
  }

  /** @internal Takes the arguments as they are now, so that the caller is free to change them. */
  encodeArgs(): string {
    return typeof this.args === 'string' ? this.args : (this.args = this.args.encode());
  }

  /** Sets other arguments, without parsing the present ones. */
  replaceArguments(args: Json[]): void {
    if (this.expanded) this.expanded.args = args;
    else this.args = encodeArguments(args, this.worker.name);
  }

  /** Reads a field other than `args` and `jid`. */
  field(name: string): Json | undefined {
    return this.expanded ? this.expanded[name] : this.fields.get(name);
  }

  /** Sets fields other than `args`, `jid` and the times. Do not change `fields` afterwards. */
  addFields(fields: Readonly<JsonObject>): void {
    if (this.expanded) Object.assign(this.expanded, fields);
    else this.fields = this.fields.with(fields);
  }

  /** @internal The same, except that the fields which are set already stay. */
  addDefaultFields(defaults: Readonly<JsonObject>): void {
    if (!this.expanded) this.fields = this.fields.withDefaults(defaults);
    else for (const name in defaults) if (this.expanded[name] === undefined) this.expanded[name] = defaults[name];
  }

  /** @internal Takes over any fields of a payload that was written by hand, its `jid` and `at` included. */
  adopt(fields: object): void {
    this.collapse(Object.assign(this.payload, fields));
  }

  /** Runs a step atomically with the push. */
  atPush(step: Step): void {
    (this.steps ??= []).push(step);
  }

  /** @internal Makes what was done to `payload` show in the other members, such as `at`. */
  applyPayload(): void {
    if (this.expanded) this.collapse(this.expanded);
  }

  /** @internal */
  encode(): string {
    this.applyPayload();
    const times = encodeTimes(this.createdAt, this.at === undefined);
    return `${this.fields.opening}${this.encodeArgs()},"jid":"${this.ownJid}${times}`;
  }

  /** Checks and takes over what was done to the payload. */
  private collapse({ args, jid, created_at, enqueued_at: _enqueuedAt, at, ...rest }: Payload): void {
    const refuse = (problem: string) => new PillionError(`Cannot enqueue ${this.worker.name}: ${problem}.`);
    const { class: className, queue } = rest;
    if (!text.accepts(className)) throw refuse(`its class must be ${text.expected}, not ${show(className)}`);
    if (!text.accepts(queue)) throw refuse(`its queue must be ${text.expected}, not ${show(queue)}`);
    if (!Array.isArray(args)) throw refuse('its args must be an array');
    if (typeof jid !== 'string' || !/^[\w.:-]+$/.test(jid)) {
      throw refuse(`its jid must be made of letters, digits and _ . : -, not ${show(jid)}`);
    }
    const [unfit] = unfitFields({ ...rest, args });
    if (unfit) throw refuse(`its ${unfit.name} must be ${unfit.expected}, not ${show(rest[unfit.name])}`);
    if (at !== undefined) {
      const dueMs = readTimestamp(at);
      if (dueMs === undefined) throw refuse(`its "at" must be a time in epoch seconds, not ${show(at)}`);
      this.at = dueMs > Date.now() ? dueMs : undefined;
    }
    this.fields = new Fields({ ...rest, queue: queue as string });
    this.args = encodeArguments(args, className);
    this.ownJid = jid;
    this.createdAt = readTimestamp(created_at);
    this.expanded = undefined;
  }
}

// Printing a float costs more than all the rest of a payload, and many jobs are made in one millisecond.
let printed = { now: 0, createdAt: 0, isEnqueued: false, text: '' };

/** The end of a payload, from the quote that closes its jid. */
function encodeTimes(givenCreatedAt: number | undefined, isEnqueued: boolean): string {
  const now = Date.now();
  const createdAt = givenCreatedAt ?? now;
  if (printed.now !== now || printed.createdAt !== createdAt || printed.isEnqueued !== isEnqueued) {
    const enqueuedAt = isEnqueued ? [',"enqueued_at":', writeTimestamp(now)] : [];
    const text = ['","created_at":', writeTimestamp(createdAt), ...enqueuedAt, '}'].join('');
    printed = { now, createdAt, isEnqueued, text };
  }
  return printed.text;
}
