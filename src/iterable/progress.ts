import type { Job } from '../server/job';

/** How far a long job has come. */
export interface Progress {
  /** How many times it has started. */
  executions: number;
  /** The cursor of the last finished item as JSON, or `NO_CURSOR`. */
  cursorJson: string;
  runtimeSeconds: number;
}

export interface StoredProgress extends Progress {
  cancelledAt: Date | undefined;
}

export const NO_CURSOR = 'null';
export const NO_PROGRESS: StoredProgress = {
  executions: 0,
  cursorJson: NO_CURSOR,
  runtimeSeconds: 0,
  cancelledAt: undefined,
};

/** Where progress is kept: in Redis, or in a stand-in for tests. `gone` means that another process has the job. */
export interface ProgressStore {
  load(job: Job): Promise<StoredProgress | 'gone'>;
  save(job: Job, progress: Progress): Promise<'saved' | 'cancelled' | 'gone'>;
  /** Saves together with the job's move. A `parked` job may wait for months. */
  saveAtEnd(job: Job, progress: Progress, options: { parked: boolean }): void;
  /** Parks what is stored, for a job that leaves without having run. */
  keepAtEnd(job: Job): void;
  forgetAtEnd(job: Job): void;
  read(jid: string): Promise<StoredProgress | undefined>;
  cancel(jid: string): Promise<void>;
}
