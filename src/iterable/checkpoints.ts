import type { Job } from '../server/job';
import { NO_PROGRESS, type Progress, type ProgressStore } from './progress';

const SAVE_INTERVAL_MS = 1000;

/** One run's progress, and its saving. It is on a timer, so that a slow item does not keep those before it unsaved. */
export class Checkpoints {
  cursorJson = NO_PROGRESS.cursorJson;
  /** What the store has said that ends the run. */
  news: 'cancelled' | 'gone' | undefined;
  /** Why a save in the background failed. */
  failure: Error | undefined;
  private before: Progress | undefined;
  private readonly startedAt = performance.now();
  private timer: NodeJS.Timeout | undefined;
  private isSaving = false;

  constructor(
    private readonly job: Job,
    private readonly store: ProgressStore,
  ) {}

  /** Undefined until the earlier progress is known, which must not be overwritten with less. */
  get progress(): Progress | undefined {
    const { before, cursorJson } = this;
    if (!before) return undefined;
    const runtimeSeconds = before.runtimeSeconds + (performance.now() - this.startedAt) / 1000;
    return { executions: before.executions + 1, cursorJson, runtimeSeconds };
  }

  async open(): Promise<void> {
    const stored = await this.store.load(this.job);
    if (stored === 'gone') return void (this.news = stored);
    if (stored.cancelledAt) this.news = 'cancelled';
    this.before = stored;
    this.cursorJson = stored.cursorJson;
    this.timer = setInterval(() => this.saveInBackground(), SAVE_INTERVAL_MS).unref();
    this.saveInBackground();
  }

  async save(): Promise<void> {
    const answer = await this.store.save(this.job, this.progress!);
    if (answer !== 'saved') this.news = answer;
  }

  close(): void {
    clearInterval(this.timer);
  }

  private saveInBackground(): void {
    if (this.isSaving) return;
    this.isSaving = true;
    this.save()
      .catch((error: unknown) => (this.failure = error as Error))
      .finally(() => (this.isSaving = false));
  }
}
