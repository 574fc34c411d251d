import type { ClaimCursor } from '../liveness/pulse';
import type { CapsulePlan } from '../queue-plan';
import { handBack } from './acknowledgement';
import { Claim } from './claim';
import type { Exchange } from './exchange';
import { Pace } from './pace';

const MAX_WAIT_MS = 100;
const MAX_PER_FETCH = 500;

/** A request for jobs, as `fetch.lua` takes it. */
export interface Want {
  capsule: number;
  first: number;
  count: number;
  queues: readonly string[];
  weights: readonly number[] | undefined;
  dice: number;
}

export type FetchReply = [ranDry: number, ...chunks: [queuePosition: number, entriesOldestLast: Buffer[]][]];

export interface CapsuleOwner {
  /** False while the process is quiet, or keeps its slots empty for one job. */
  readonly isTakingJobs: boolean;
  /** Whether the process is waiting for this running job to end. */
  awaitsEndOf(claim: Claim): boolean;
  /** Runs the job, and calls `release` when the slot may be used again. */
  process(claim: Claim): void;
}

/** A group of queues with slots of its own, and the jobs that were claimed ahead for those slots. */
export class Capsule {
  /** When it last gave a job a slot. */
  lastStartAt = 0;
  private busy = 0;
  /** The next to start is last. */
  private waiting: Claim[] = [];
  /** How many jobs it has asked for and had no answer about. */
  private asked = 0;
  private nextNumber = 0;
  private mayHaveJobs = true;
  /** Claims from this number on were asked for after the last wake-up, so only their answer can outdate it. */
  private wokenAtNumber = 0;
  private isFilling = false;
  private overdueTimer: NodeJS.Timeout | undefined;
  private readonly pace: Pace;

  constructor(
    readonly index: number,
    readonly plan: CapsulePlan,
    private readonly cursor: ClaimCursor,
    readonly owner: CapsuleOwner,
  ) {
    this.pace = new Pace(plan.concurrency);
  }

  get waitingClaims(): readonly Claim[] {
    return this.waiting;
  }

  /** One of its queues may have gained a job. */
  wake(): void {
    this.mayHaveJobs = true;
    this.wokenAtNumber = this.nextNumber;
  }

  want(now: number, roundTripMs: number): Want | undefined {
    if (!this.mayHaveJobs || !this.owner.isTakingJobs) return undefined;
    const { concurrency, queues, weights } = this.plan;
    const free = concurrency - this.busy;
    const ahead = this.pace.ahead(now, roundTripMs);
    const missing = free + ahead - this.waiting.length - this.asked;
    // Every fetch has a fixed cost, and wakes each process that watches the queue.
    if (missing <= ahead / 4) return undefined;
    // Half at a time, so that Redis fetches one half while the other runs.
    const count = Math.min(missing, free + Math.ceil(ahead / 2), MAX_PER_FETCH);
    // Numbers are never asked for twice: after a lost reply Redis may have used them.
    const first = this.nextNumber;
    this.cursor.extendTo((this.nextNumber += count));
    this.asked += count;
    return { capsule: this.index, first, count, queues, weights, dice: Math.random() };
  }

  /** The want will have no answer. */
  withdraw(want: Want): void {
    this.asked -= want.count;
  }

  receive(want: Want, [ranDry, ...chunks]: FetchReply, exchange: Exchange): void {
    this.asked -= want.count;
    this.mayHaveJobs = !ranDry || want.first < this.wokenAtNumber;
    const now = performance.now();
    let number = want.first;
    const claims: Claim[] = [];
    for (const [position, entries] of chunks) {
      const queue = want.queues[position - 1]!;
      // Emptied as it is read, because ioredis's command keeps its reply until a full garbage collection.
      for (let entry; (entry = entries.pop());) claims.push(new Claim(this, number++, queue, entry, now, exchange));
    }
    if (claims.length > 0) this.waiting = claims.reverse().concat(this.waiting);
  }

  /** Starts waiting jobs while there are free slots. */
  fill(now = performance.now()): void {
    if (this.isFilling) return;
    this.isFilling = true;
    for (let claim; this.busy < this.plan.concurrency && (claim = this.waiting.at(-1));) {
      // Checked here as well as by the timer, because jobs that never wait give no timer a turn.
      if (!this.owner.isTakingJobs || now - claim.receivedAt > MAX_WAIT_MS || !this.cursor.take(claim.number)) {
        this.handBackWaiting();
        break;
      }
      this.waiting.pop();
      this.busy++;
      this.lastStartAt = claim.slotTakenAt = now;
      this.owner.process(claim);
      if (this.busy < this.plan.concurrency) now = performance.now();
    }
    this.isFilling = false;
    if (!this.overdueTimer) this.watchForOverdue();
  }

  release(claim: Claim): void {
    const now = performance.now();
    this.busy--;
    this.pace.record(now - claim.slotTakenAt);
    this.fill(now);
  }

  /** Returns the jobs that have not started to the front of their queues, for whoever has a free slot. */
  handBackWaiting(): void {
    const claims = this.waiting.splice(0);
    if (claims.length === 0) return;
    this.pace.forget();
    this.wake();
    for (const claim of claims) claim.exchange.acknowledge(handBack(claim.id));
  }

  /** Hands back what has waited too long, or looks again when the oldest job will have. */
  private watchForOverdue(): void {
    this.overdueTimer = undefined;
    const oldest = this.waiting.at(-1);
    if (!oldest) return;
    const leftMs = oldest.receivedAt + MAX_WAIT_MS - performance.now();
    if (leftMs <= 0) this.handBackWaiting();
    else this.overdueTimer = setTimeout(() => this.watchForOverdue(), leftMs).unref();
  }
}
