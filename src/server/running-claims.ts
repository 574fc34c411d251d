import type { Claim } from './fetching/claim';

/**
 * The claims that hold a slot. A Set would do, but the tables that it outgrows keep finished jobs alive until a full
 * collection, which doubles a busy process's heap.
 */
export class RunningClaims {
  private readonly claims: Claim[] = [];

  get size(): number {
    return this.claims.length;
  }

  add(claim: Claim): void {
    claim.runningIndex = this.claims.push(claim) - 1;
  }

  delete(claim: Claim): void {
    if (this.claims[claim.runningIndex] !== claim) return;
    const last = this.claims.pop()!;
    if (last !== claim) this.claims[(last.runningIndex = claim.runningIndex)] = last;
  }

  /** In the order in which they started. */
  list(): Claim[] {
    return this.claims.toSorted((a, b) => a.slotTakenAt - b.slotTakenAt);
  }
}
