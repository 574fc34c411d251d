import { PillionError } from '../errors';
import type { Middleware, Next } from './middleware';

/** Goes on with a job whose `next` is called later, and so maybe from another job's async context. */
export type Resume<J> = (job: J, rest: Next) => Promise<void>;

const DONE = Promise.resolve();

/** One job's way through the middleware that wraps it. */
export class Passage<J> {
  private reached = -1;
  private hasReturned = false;

  constructor(
    private readonly job: J,
    private readonly wrappers: readonly Middleware<J>[],
    private readonly last: Next,
    private readonly resume: Resume<J>,
  ) {}

  begin(): Promise<void> {
    const result = this.enter(0);
    this.hasReturned = true;
    return result;
  }

  private proceed(index: number): Promise<void> {
    return this.hasReturned ? this.resume(this.job, this.enter.bind(this, index)) : this.enter(index);
  }

  private enter(index: number): Promise<void> {
    const { job, wrappers, last } = this;
    try {
      if (index <= this.reached) {
        throw new PillionError(`The middleware ${wrappers[index - 1]?.name} called next() twice.`);
      }
      this.reached = index;
      const middleware = wrappers[index];
      const result = middleware ? middleware.call!(job, () => this.proceed(index + 1)) : last();
      return result === undefined ? DONE : Promise.resolve(result as Promise<void>);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }
}
