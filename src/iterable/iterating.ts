/** Pairs of an item and the cursor from which to continue once it is finished. TypeScript infers `yield [a, b]` as a list. */
export type Items = AsyncIterable<readonly unknown[]> | Iterable<readonly unknown[]>;

export type Hook = 'onStart' | 'onResume' | 'onComplete' | 'onCancel';

/** What the runtime calls on an `IterableWorker`. */
export interface Iterating extends Partial<Record<Hook, (...args: never[]) => unknown>> {
  iterate(cursor: never, ...args: never[]): Items | Promise<Items>;
  eachIteration(item: never, ...args: never[]): unknown;
}
