import type { Step, Verdict } from '../../redis/step';
import type { Acknowledgement } from './acknowledgement';

const MAX_DONE = 2000;
const MAX_WITH_STEPS = 100;
const MAX_CHARACTERS = 2_000_000;

export interface PendingAcknowledgement {
  acknowledgement: Acknowledgement;
  onCommitted?: () => void;
}

export interface PendingAdmission {
  admission: { claim: string; steps: readonly Step[]; undo?: string };
  resolve: (verdict: Verdict | 'gone' | undefined) => void;
}

/** The acknowledgements and admissions that are waiting for an exchange, or that one exchange carries. */
export class PendingCommits {
  /** Claims that need only be forgotten, which is nearly all of them. */
  done: string[] = [];
  onDone: (() => void)[] = [];
  acknowledgements: PendingAcknowledgement[] = [];
  admissions: PendingAdmission[] = [];

  get isEmpty(): boolean {
    return this.done.length + this.acknowledgements.length + this.admissions.length === 0;
  }

  /** Whether a slot stands still until these are committed. */
  get holdsUpSlots(): boolean {
    return this.onDone.length + this.admissions.length > 0 || this.acknowledgements.some((each) => each.onCommitted);
  }

  get claimIds(): string[] {
    return [...this.done, ...this.acknowledgements.map(({ acknowledgement }) => acknowledgement.claim)];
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
    taken.acknowledgements = this.acknowledgements.splice(0, firstTooMany === -1 ? Infinity : firstTooMany);
    // Admissions wait for earlier acknowledgements, which may hold or release jobs that are ahead of them.
    if (this.acknowledgements.length === 0) taken.admissions = this.admissions.splice(0, MAX_WITH_STEPS);
    return taken;
  }

  /** Puts back what an exchange failed to commit. */
  restore(taken: PendingCommits): void {
    this.done = taken.done.concat(this.done);
    this.onDone = taken.onDone.concat(this.onDone);
    this.acknowledgements = taken.acknowledgements.concat(this.acknowledgements);
    this.admissions = taken.admissions.concat(this.admissions);
  }

  /** Lets go of everyone who waits, when there is no lease left to commit under. */
  abandon(): void {
    this.done = [];
    for (const onDone of this.onDone.splice(0)) onDone();
    for (const { onCommitted } of this.acknowledgements.splice(0)) onCommitted?.();
    for (const { resolve } of this.admissions.splice(0)) resolve('gone');
  }
}
