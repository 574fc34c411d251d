import { PillionError } from '../errors';
import type { Pillion } from '../pillion';
import { isPromiseLike, nextTurn } from '../support/promises';
import type { Performer } from '../worker/definition';
import type { Job } from './job';

export interface ExecutionListener {
  performing(job: Job): void;
  succeeded(job: Job): void;
  failed(job: Job, error: unknown): void;
}

/**
 * One pass of a job through the server middleware to `perform`. It ends only when the handler has, even if a
 * middleware did not wait for it, and where no middleware awaits anything it makes a single promise.
 */
export class Execution {
  private handling: Promise<void> | undefined;
  private handlerIsRunning = false;
  /** No middleware stands between the handler's promise and the end of the job. */
  private direct = false;
  private chainIsOver = false;

  constructor(
    private readonly job: Job,
    private readonly pillion: Pillion,
    private readonly listener: ExecutionListener,
  ) {}

  start(): void {
    const chained = this.pillion.serverMiddleware.run(this.job, () => this.handle());
    if (chained === this.handling) this.direct = true;
    else void this.follow(chained);
  }

  private async follow(chained: Promise<void>): Promise<void> {
    let failure = await failureOf(chained);
    this.chainIsOver = true;
    if (this.handlerIsRunning) {
      const handlerFailure = await failureOf(this.handling!);
      failure ??= handlerFailure;
    }
    if (failure) this.listener.failed(this.job, failure.error);
    else this.listener.succeeded(this.job);
  }

  private handle(): Promise<void> {
    if (this.chainIsOver) {
      throw new PillionError(
        'A middleware called next() after it had returned, and the job was dropped. Await next().',
      );
    }
    this.handlerIsRunning = true;
    return (this.handling = this.admitAndPerform().then(
      () => {
        this.handlerIsRunning = false;
        if (this.direct) this.listener.succeeded(this.job);
      },
      (error: unknown) => (this.direct ? this.listener.failed(this.job, error) : this.passUp(error)),
    ));
  }

  /** Waits a turn first. A chain that ends meanwhile never looked at the handler, so it has not rescued the error. */
  private async passUp(error: unknown): Promise<never> {
    await nextTurn();
    this.handlerIsRunning = false;
    throw error;
  }

  private admitAndPerform(): Promise<unknown> {
    try {
      if (!this.job.awaitsAdmission) return Promise.resolve(this.instantiateAndPerform());
      return this.job.admit().then((admitted) => admitted && this.instantiateAndPerform());
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  private instantiateAndPerform(): unknown {
    const workerClass = this.job.worker.workerClass!;
    const { instantiate } = this.pillion.settings.current;
    const instance = instantiate ? instantiate(workerClass) : new workerClass();
    return isPromiseLike(instance)
      ? instance.then((built) => this.perform(built as Performer))
      : this.perform(instance);
  }

  private perform(instance: Performer): unknown {
    const { job } = this;
    if (job.interruption || !job.source.mayStart()) return job.putBack();
    job.performed = true;
    this.listener.performing(job);
    return instance.perform(...(job.payload.args as never[]));
  }
}

function failureOf(work: Promise<void>): Promise<{ error: unknown } | undefined> {
  return work.then(
    () => undefined,
    (error: unknown) => ({ error }),
  );
}
