import { NO_PROGRESS, type Progress, type ProgressStore, type StoredProgress } from '../iterable/progress';
import type { Job } from '../server/job';

/** Keeps the progress of long jobs in place of Redis. */
export class MemoryProgress implements ProgressStore {
  private readonly byJid = new Map<string, StoredProgress>();

  async load({ jid }: Job): Promise<StoredProgress> {
    return this.byJid.get(jid) ?? NO_PROGRESS;
  }

  async save({ jid }: Job, progress: Progress): Promise<'saved' | 'cancelled'> {
    return this.update(jid, progress).cancelledAt ? 'cancelled' : 'saved';
  }

  saveAtEnd({ jid }: Job, progress: Progress): void {
    this.update(jid, progress);
  }

  /** Nothing expires here. */
  keepAtEnd(): void {}

  forgetAtEnd({ jid }: Job): void {
    this.byJid.delete(jid);
  }

  async read(jid: string): Promise<StoredProgress | undefined> {
    return this.byJid.get(jid);
  }

  async cancel(jid: string): Promise<void> {
    this.update(jid, { cancelledAt: new Date() });
  }

  private update(jid: string, changes: Partial<StoredProgress>): StoredProgress {
    const updated = { ...(this.byJid.get(jid) ?? NO_PROGRESS), ...changes };
    this.byJid.set(jid, updated);
    return updated;
  }
}
