import type { Step, Verdict } from '../../redis/step';
import type { Job, JobSource } from '../job';
import type { Capsule } from './capsule';
import { claimId } from './claim-id';
import type { Exchange } from './exchange';

const NO_STEPS: readonly Step[] = [];

/** A job that this process has taken from a queue and not yet acknowledged. */
export class Claim implements JobSource {
  readonly id: string;
  /** Set once the claim has a slot and its entry has been read. */
  job: Job | undefined;
  /** The steps that give back what it may have taken at admission. */
  undo: readonly Step[] = NO_STEPS;
  slotTakenAt = 0;
  bagIndex = -1;

  constructor(
    readonly capsule: Capsule,
    readonly number: number,
    readonly queue: string,
    readonly entry: Buffer,
    readonly receivedAt: number,
    /** The exchange of the lease that it was claimed under. */
    readonly exchange: Exchange,
  ) {
    this.id = claimId(capsule.index, number, queue);
  }

  mayStart(): boolean {
    return this.exchange.holdsLease;
  }

  shouldYield(): boolean {
    return !this.mayStart() || this.capsule.owner.awaitsEndOf(this);
  }

  admit(steps: readonly Step[], undo: readonly Step[]): Promise<Verdict | 'gone' | undefined> {
    this.undo = undo;
    return this.exchange.admit(this.id, steps, undo);
  }
}
