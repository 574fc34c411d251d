import type { Step, Verdict } from '../../redis/step';
import type { Acknowledgement } from './acknowledgement';
import type { Commit } from './runs';

const MAX_DONE = 1000;
const MAX_WITH_STEPS = 100;
const MAX_CHARACTERS = 2_000_000;

export interface PendingAcknowledgement {
  acknowledgement: Acknowledgement;
  onCommitted?: () => void;
}

export interface PendingAdmission extends Commit {
  undo: readonly Step[];
  resolve: (verdict: Verdict | 'gone' | undefined) => void;
}

/** The acknowledgements and admissions that are waiting for an exchange, or that one exchange carries. */
export class PendingCommits {
  /** Claims that need only be forgotten, which is nearly all of them. */
  done: string[] = [];
  onDone: (() => void)[] = [];
  acknowledgements: PendingAcknowledgement[] = [];
  admissions: PendingAdmission[] = [];
  private awaitedAcknowledgements = 0;

  get size(): number {
    return this.done.length + this.acknowledgements.length + this.admissions.length;
  }

  /** How many slots stand still until these are committed. */
  get heldUpSlots(): number {
    return this.onDone.length + this.awaitedAcknowledgements + this.admissions.length;
  }

  get claimIds(): string[] {
    return [...this.done, ...this.acknowledgements.map(({ acknowledgement }) => acknowledgement.claim)];
  }

  addAcknowledgement(pending: PendingAcknowledgement): void {
    this.acknowledgements.push(pending);
    if (pending.onCommitted) this.awaitedAcknowledgements++;
  }

  /** Takes out as much as one script should handle. */
  take(): PendingCommits {
    const taken = new PendingCommits();
    taken.done = this.done.splice(0, MAX_DONE);
    if (this.done.length === 0) taken.onDone = this.onDone.splice(0);
    let characters = 0;
    const firstTooMany = this.acknowledgements.findIndex(({ acknowledgement }, index) => {
      const isFull = index === MAX_WITH_STEPS || characters > MAX_CHARACTERS;
      characters += acknowledgement.payload?.length ?? 0;
      return isFull;
    });
    for (const each of this.acknowledgements.splice(0, firstTooMany === -1 ? Infinity : firstTooMany)) {
      taken.addAcknowledgement(each);
    }
    this.awaitedAcknowledgements -= taken.awaitedAcknowledgements;
    // Admissions wait for earlier acknowledgements, which may hold or release jobs that are ahead of them.
    if (this.acknowledgements.length === 0) taken.admissions = this.admissions.splice(0, MAX_WITH_STEPS);
    return taken;
  }

  /** Tells everyone who waits that Redis has committed these, except for the `kept`. Verdicts count from 1. */
  confirm(
    verdicts: Record<number, Verdict | 'gone'> | undefined,
    kept: readonly (PendingAcknowledgement | undefined)[],
  ): void {
    for (const onDone of this.onDone) onDone();
    for (const each of this.acknowledgements) if (!kept.includes(each)) each.onCommitted?.();
    this.admissions.forEach(({ resolve }, index) => resolve(verdicts?.[index + 1]));
  }

  /** Puts back what an exchange failed to commit. */
  restore(taken: PendingCommits): void {
    this.done = taken.done.concat(this.done);
    this.onDone = taken.onDone.concat(this.onDone);
    this.acknowledgements = taken.acknowledgements.concat(this.acknowledgements);
    this.awaitedAcknowledgements += taken.awaitedAcknowledgements;
    this.admissions = taken.admissions.concat(this.admissions);
  }

  /** Lets go of everyone who waits, when there is no lease left to commit under. */
  abandon(): void {
    this.done = [];
    this.awaitedAcknowledgements = 0;
    for (const onDone of this.onDone.splice(0)) onDone();
    for (const { onCommitted } of this.acknowledgements.splice(0)) onCommitted?.();
    for (const { resolve } of this.admissions.splice(0)) resolve('gone');
  }
}
