const VALID_UNTIL = 0;
const LAST_TURN = 1;
const ROUND_TRIP_MICROS = 2;
const HEADER_BYTES = 16;

/** How often the main thread shows that its event loop turns. */
export const TURN_MS = 250;

/** Tenths of a second since the process began: the same in every thread, and deaf to changes of the wall clock. */
export function processTenths(): number {
  return Math.floor(process.uptime() * 10);
}

/** Memory that the main thread and the beat thread share, since either may be too busy to read a message. */
export class Pulse {
  readonly cursors: ClaimCursor[] = [];
  private readonly cells: Int32Array;

  static forCapsules(count: number): Pulse {
    return new Pulse(new SharedArrayBuffer(HEADER_BYTES + count * ClaimCursor.BYTES));
  }

  constructor(readonly memory: SharedArrayBuffer) {
    this.cells = new Int32Array(memory, 0, 3);
    for (let at = HEADER_BYTES; at < memory.byteLength; at += ClaimCursor.BYTES) {
      this.cursors.push(new ClaimCursor(new BigInt64Array(memory, at, 2)));
    }
  }

  get leaseIsValid(): boolean {
    return processTenths() < Atomics.load(this.cells, VALID_UNTIL);
  }

  renewLease(sentAtTenths: number, validMs: number): void {
    Atomics.store(this.cells, VALID_UNTIL, sentAtTenths + Math.floor(validMs / 100));
  }

  get roundTripMs(): number {
    return Atomics.load(this.cells, ROUND_TRIP_MICROS) / 1000;
  }

  set roundTripMs(ms: number) {
    Atomics.store(this.cells, ROUND_TRIP_MICROS, Math.round(ms * 1000));
  }

  markTurn(): void {
    Atomics.store(this.cells, LAST_TURN, processTenths());
  }

  /** For how long the main thread's event loop has not turned. */
  get stallMs(): number {
    return (processTenths() - Atomics.load(this.cells, LAST_TURN)) * 100;
  }
}

/**
 * The numbers of a capsule's claims that have not started. The main thread takes them one by one to run them, and the
 * beat thread all at once to hand them back; each number goes to only one of the two.
 */
export class ClaimCursor {
  static readonly BYTES = 16;

  /** The cells are the first such number, and one past the last. */
  constructor(private readonly cells: BigInt64Array) {}

  extendTo(end: number): void {
    Atomics.store(this.cells, 1, BigInt(end));
  }

  take(number: number): boolean {
    const first = Atomics.load(this.cells, 0);
    return number >= first && Atomics.compareExchange(this.cells, 0, first, BigInt(number + 1)) === first;
  }

  takeAll(): { from: number; to: number } {
    for (;;) {
      const from = Atomics.load(this.cells, 0);
      const to = Atomics.load(this.cells, 1);
      if (Atomics.compareExchange(this.cells, 0, from, to) === from) return { from: Number(from), to: Number(to) };
    }
  }
}
