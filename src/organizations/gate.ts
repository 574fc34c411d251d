import { runOutsideScope } from '../worker/scope';

export const GATE_TTL_MS = 30_000;

/** A server that reloads the gate in the background. */
export interface GateKeeper {
  /** The gate was expired, or a read failed. */
  needsReload(): void;
  /** The list is not what it was. */
  changed(): void;
}

/** The cached ids of the organizations in maintenance. It only says whose row must be read, and decides nothing. */
export class Gate {
  ids: ReadonlySet<string> = new Set();
  readonly keepers = new Set<GateKeeper>();
  /** Why the last read failed, until one succeeds. */
  failure: unknown;
  private expiresAt = 0;
  /** Counts calls of `expire`, to tell a read that began before the last one. */
  private epoch = 0;
  private loading: Promise<ReadonlySet<string>> | undefined;

  constructor(private readonly read: () => Promise<string[]>) {}

  get remainingMs(): number {
    return this.expiresAt - performance.now();
  }

  get isFresh(): boolean {
    return this.remainingMs > 0;
  }

  /** From now on only a read that has yet to begin will do. */
  expire(): void {
    this.epoch++;
    this.expiresAt = 0;
    this.loading = undefined;
    for (const keeper of this.keepers) keeper.needsReload();
  }

  noteFailure(error: unknown): void {
    const isNews = this.failure === undefined;
    this.failure = error;
    if (isNews) for (const keeper of this.keepers) keeper.needsReload();
  }

  /** Reads the list, once for all who ask meanwhile. */
  load(): Promise<ReadonlySet<string>> {
    return (this.loading ??= runOutsideScope(() => this.readAndStore()));
  }

  private async readAndStore(): Promise<ReadonlySet<string>> {
    const { epoch } = this;
    // Counted from the start of the read: the list may be as old as that.
    const expiresAt = performance.now() + GATE_TTL_MS;
    try {
      const ids = new Set(await Promise.resolve().then(this.read));
      if (epoch === this.epoch) this.store(ids, expiresAt);
      return ids;
    } catch (error) {
      this.noteFailure(error);
      throw error;
    } finally {
      if (epoch === this.epoch) this.loading = undefined;
    }
  }

  private store(ids: ReadonlySet<string>, expiresAt: number): void {
    const hasChanged = ids.size !== this.ids.size || [...ids].some((id) => !this.ids.has(id));
    this.ids = ids;
    this.expiresAt = expiresAt;
    this.failure = undefined;
    if (hasChanged) for (const keeper of this.keepers) keeper.changed();
  }
}
