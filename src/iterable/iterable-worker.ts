import { ApplicationWorker } from '../worker/application-worker';
import type { Items, Iterating } from './iterating';

type AfterCursor<Iterate> = Iterate extends (cursor: never, ...args: infer Args) => unknown ? Args : never;

/** The base class of long jobs, which go through items one by one, and continue from the last that they finished. */
export abstract class IterableWorker extends ApplicationWorker implements Iterating {
  /** @internal */
  static readonly isIterable = true;

  /** Gives `[item, cursor]` for each item after `cursor`, which is undefined at first. The job's arguments follow. */
  abstract iterate(cursor: never, ...args: never[]): Items | Promise<Items>;

  /** Does one item's work. The job's arguments follow. */
  abstract eachIteration(item: never, ...args: never[]): unknown;

  /** Called before a run that has no cursor yet. Like the three below, it is given the job's arguments. */
  onStart?(...args: never[]): unknown;

  /** Called before a run that continues from a cursor. */
  onResume?(...args: never[]): unknown;

  /** Called after the last item. */
  onComplete?(...args: never[]): unknown;

  /** Called in place of `onComplete` when the job has been cancelled. */
  onCancel?(...args: never[]): unknown;

  /** Goes through the items. Write `iterate` and `eachIteration`, and leave this as it is. */
  perform(...args: AfterCursor<this['iterate']>): Promise<void> {
    return this.job.owner.longJobs.run(this.job, this, args as never[]);
  }
}
