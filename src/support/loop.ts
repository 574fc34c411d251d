export interface LoopOptions {
  /** The pause between runs. A task that returns a smaller number of milliseconds runs again sooner. */
  intervalMs: number;
  /** The least pause between runs, however often `wake` is called. */
  restMs?: number;
  onError: (error: unknown) => void;
}

export type LoopTask = () => Promise<number | void>;

/** Runs a task now and then again and again, never twice at once. It does not keep the process alive. */
export class Loop {
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private dueAt = Infinity;
  private restsUntil = 0;
  private woken = false;
  private stopped = false;

  /** @internal */
  constructor(
    private readonly task: LoopTask,
    private readonly options: LoopOptions,
  ) {
    this.wake();
  }

  /** Runs the task as soon as it may. */
  wake(): void {
    if (this.woken) return;
    this.woken = true;
    if (!this.running) this.runIn(Math.max(Math.min(this.restsUntil, this.dueAt) - performance.now(), 0));
  }

  /** Resolves once a run in progress has ended. */
  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private runIn(delayMs: number): void {
    clearTimeout(this.timer);
    if (this.stopped) return;
    this.dueAt = performance.now() + delayMs;
    this.timer = setTimeout(() => {
      this.running = this.run();
    }, delayMs).unref();
  }

  private async run(): Promise<void> {
    const { intervalMs, restMs = 0, onError } = this.options;
    this.woken = false;
    const askedMs = await Promise.resolve().then(this.task).catch(onError);
    this.running = undefined;
    this.restsUntil = performance.now() + restMs;
    this.runIn(Math.min(askedMs ?? intervalMs, this.woken ? restMs : intervalMs));
  }
}
