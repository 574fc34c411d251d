import type { Performer } from './definition';

type Plain = string | number | bigint | boolean | null | undefined;

/** `T` with `never` in place of whatever JSON would change: a Date or a Map is caught by its methods. */
export type JsonSafe<T> = unknown extends T
  ? T
  : T extends Plain
    ? T
    : T extends symbol | ((...args: never[]) => unknown)
      ? never
      : T extends readonly (infer Item)[]
        ? Item[] extends T
          ? readonly JsonSafe<Item>[]
          : { [Position in keyof T]: JsonSafe<T[Position]> }
        : { [Key in keyof T]: JsonSafe<T[Key]> };

export type SafeArguments<Args extends readonly unknown[]> = { [Position in keyof Args]: JsonSafe<Args[Position]> };

export type ArgumentsOf<Worker extends Performer> = Parameters<Worker['perform']>;
