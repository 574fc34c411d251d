import { PillionError, show } from '../../errors';
import { finishesWithin } from '../../support/promises';
import { runOutsideScope } from '../../worker/scope';
import type { Limit, Terms } from '../limits/limit';
import type { LimitScope } from '../limits/scope';
import type { ConcurrencyLimitOptions } from './options';

// Jobs take slots under it too, so that they count if the cap is lowered while they run.
const UNLIMITED = 1e9;
const PAUSED = -1;

const REFRESH_MS = 500;
const STALE_MS = 1000;
const ANSWER_MS = 2000;

export interface CapOwner {
  /** Gives the cap that the worker's processes share, given this one's view of the strain. */
  adapt(declared: number, isStrained: boolean): Promise<number>;
  onError(error: unknown): void;
}

/** A worker's cap as it is now. Until a function has given one, the worker is paused. */
export class Cap implements Limit {
  readonly per: LimitScope | undefined;
  /** As the application gave it: 0 is unlimited. */
  declared = PAUSED;
  /** The same, less what strain has taken off. */
  current = PAUSED;
  private asTerms: Terms = [PAUSED];
  private readAt = -Infinity;
  private reading: Promise<Terms> | undefined;
  private isFailing = false;

  constructor(
    private readonly worker: string,
    private readonly options: ConcurrencyLimitOptions,
    private readonly owner: CapOwner,
  ) {
    this.per = options.per;
    if (typeof options.limit !== 'number' || options.adaptive) return;
    this.set(options.limit, options.limit);
    this.readAt = Infinity;
  }

  /** Reads ahead, so that steady work never waits for the function. Nor does any wait for one that is failing. */
  terms(): Terms | Promise<Terms> {
    const age = performance.now() - this.readAt;
    if (age < REFRESH_MS) return this.asTerms;
    this.reading ??= runOutsideScope(() => this.refresh());
    return age < STALE_MS || this.isFailing ? this.asTerms : this.reading;
  }

  private async refresh(): Promise<Terms> {
    try {
      const [declared, isStrained] = await Promise.all([this.readDeclared(), this.readStrain()]);
      this.set(
        declared,
        this.options.adaptive && declared > 0 ? await this.owner.adapt(declared, isStrained ?? true) : declared,
      );
      this.isFailing = isStrained === undefined;
    } catch (error) {
      this.owner.onError(error);
      this.isFailing = true;
    }
    this.readAt = performance.now();
    this.reading = undefined;
    return this.asTerms;
  }

  private async readDeclared(): Promise<number> {
    const { limit } = this.options;
    const value = (typeof limit === 'function' ? await this.answerOf('concurrencyLimit', limit) : limit) ?? 0;
    if (typeof value !== 'number' || Number.isNaN(value)) {
      throw new PillionError(`concurrencyLimit of ${this.worker} gave ${show(value)}. Return a number or null.`);
    }
    if (value < 0) return PAUSED;
    return value === 0 || value >= UNLIMITED ? 0 : Math.max(Math.floor(value), 1);
  }

  /** Undefined if the health check fails or hangs, which is itself a sign of strain. */
  private async readStrain(): Promise<boolean | undefined> {
    const { adaptive } = this.options;
    try {
      return adaptive !== undefined && Boolean(await this.answerOf('isStrained', adaptive.isStrained));
    } catch (error) {
      this.owner.onError(error);
      return undefined;
    }
  }

  private async answerOf(name: string, question: () => unknown): Promise<unknown> {
    const answer = Promise.resolve(question());
    if (await finishesWithin(ANSWER_MS, answer)) return answer;
    throw new PillionError(`${name} of ${this.worker} gave no answer within ${ANSWER_MS / 1000} seconds.`);
  }

  private set(declared: number, current: number): void {
    this.declared = declared;
    this.current = current;
    this.asTerms = [current || UNLIMITED];
  }
}
