import { PillionError, show } from '../errors';
import type { WorkerDefinition } from '../worker/definition';
import type { Middleware, Next } from './middleware';
import { Passage, type Resume } from './passage';

/** A named function will do for a middleware that only wraps. */
export type MiddlewareFunction<J> = ((job: J, next: Next) => unknown) &
  // Or the `call` of an object would be typed as every function's own `call`, and its parameters not inferred.
  Pick<Middleware<J>, 'call'>;
type Reference = string | { readonly name: string };

/** The middleware that applies to one worker, by what it wants of the worker's jobs. */
interface Plan<M> {
  applying: M[];
  wrappers: M[];
  receivers: M[];
  finishers: M[];
  observers: M[];
}

/** An ordered list of middleware, outermost first. Adding one whose name is taken replaces the earlier one. */
export class Chain<
  J extends { worker: WorkerDefinition },
  M extends Middleware<J> & { received?: unknown; pushing?: unknown; performing?: unknown; settled?: unknown },
> {
  private list: readonly M[] | undefined;
  private plans = new WeakMap<WorkerDefinition, Plan<M>>();
  private readonly functionNames = new WeakMap<object, string>();
  private numbered = 0;
  private bypassed: readonly string[] = [];

  /** @internal */
  constructor(
    /** Gives the first entries. It is called when the chain is first used. */
    private readonly defaults: () => readonly M[],
    private readonly resume: Resume<J> = (_job, rest) => rest(),
  ) {}

  /** @internal */
  get entries(): readonly M[] {
    return (this.list ??= this.defaults());
  }

  /** Outermost first. */
  get names(): string[] {
    return this.entries.map(({ name }) => name);
  }

  /** Adds a middleware as the innermost. */
  add(middleware: M | MiddlewareFunction<J>): this {
    return this.insert(middleware, (list) => list.length);
  }

  /** Adds a middleware as the outermost. */
  prepend(middleware: M | MiddlewareFunction<J>): this {
    return this.insert(middleware, () => 0);
  }

  /** Adds a middleware just outside `existing`, which is a middleware or its name. */
  insertBefore(existing: Reference, middleware: M | MiddlewareFunction<J>): this {
    return this.insert(middleware, (list) => this.positionOf(existing, list));
  }

  /** Adds a middleware just inside `existing`, which is a middleware or its name. */
  insertAfter(existing: Reference, middleware: M | MiddlewareFunction<J>): this {
    return this.insert(middleware, (list) => this.positionOf(existing, list) + 1);
  }

  /** Takes a middleware or its name. Throws if the chain has no such one. */
  remove(existing: Reference): this {
    this.list = this.entries.toSpliced(this.positionOf(existing, this.entries), 1);
    this.reconsider();
    return this;
  }

  /**
   * Leads jobs past the middleware with these names, and past no other. They keep their places in the chain.
   * @internal
   */
  bypass(names: readonly string[]): void {
    this.bypassed = names;
    this.reconsider();
  }

  /** @internal Asks each middleware again which workers it applies to. */
  reconsider(): void {
    this.plans = new WeakMap();
  }

  /**
   * Runs the job through the chain, ending in `last`. Makes no promise of its own unless a middleware does.
   * @internal
   */
  run(job: J, last: Next): Promise<void> {
    try {
      return new Passage(job, this.planFor(job.worker).wrappers, last, this.resume).begin();
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  /** @internal */
  applyingTo(worker: WorkerDefinition): readonly M[] {
    return this.planFor(worker).applying;
  }

  /** @internal The middleware that wants to see this worker's jobs before anything else does. */
  receiversOf(worker: WorkerDefinition): readonly M[] {
    return this.planFor(worker).receivers;
  }

  /** @internal The middleware that wants to see this worker's jobs after everything else has. */
  finishersOf(worker: WorkerDefinition): readonly M[] {
    return this.planFor(worker).finishers;
  }

  /** @internal The middleware that wants to hear how this worker's jobs start or end. */
  observersOf(worker: WorkerDefinition): readonly M[] {
    return this.planFor(worker).observers;
  }

  private planFor(worker: WorkerDefinition): Plan<M> {
    let plan = this.plans.get(worker);
    if (!plan) {
      const applying = this.entries.filter(
        (middleware) => !this.bypassed.includes(middleware.name) && (middleware.appliesTo?.(worker) ?? true),
      );
      plan = {
        applying,
        wrappers: applying.filter((each) => each.call !== undefined),
        receivers: applying.filter((each) => each.received),
        finishers: applying.filter((each) => each.pushing),
        observers: applying.filter((each) => each.settled ?? each.performing),
      };
      this.plans.set(worker, plan);
    }
    return plan;
  }

  private insert(given: M | MiddlewareFunction<J>, position: (list: readonly M[]) => number): this {
    const middleware = typeof given === 'function' ? ({ name: this.nameOf(given), call: given } as M) : given;
    if (typeof middleware?.name !== 'string') {
      throw new PillionError(`A middleware is (job, next) => ... or { name, call(job, next) }, not ${show(given)}.`);
    }
    const others = this.entries.filter(({ name }) => name !== middleware.name);
    this.list = others.toSpliced(position(others), 0, middleware);
    this.reconsider();
    return this;
  }

  private positionOf(reference: Reference, list: readonly M[]): number {
    const name = this.nameOf(reference);
    const position = list.findIndex((middleware) => middleware.name === name);
    if (position !== -1) return position;
    throw new PillionError(
      `No middleware is named ${show(name)}. The chain has: ${this.names.join(', ') || 'nothing'}.`,
    );
  }

  private nameOf(reference: Reference): string {
    if (typeof reference === 'string') return reference;
    if (typeof reference !== 'function') return reference.name;
    // Two functions can have one name by chance, above all after minifying, and must not replace each other.
    let name = this.functionNames.get(reference);
    if (name === undefined) {
      const own = (reference as MiddlewareFunction<J>).name;
      name = own && !this.names.includes(own) ? own : `${own || 'anonymous'}#${++this.numbered}`;
      this.functionNames.set(reference, name);
    }
    return name;
  }
}
