import type { LuaModule } from './script';

export type StepArgument = string | number;

/**
 * A call to a Lua function that the runtime makes inside one of its own scripts, so that it is atomic with the job's
 * push, admission or acknowledgement. `steps.lua` says what the function is given and may return.
 */
export class Step {
  constructor(
    readonly module: LuaModule,
    readonly functionName: string,
    /** A bigint reaches Lua as its digits. */
    readonly args: readonly (StepArgument | bigint)[] = [],
    /** Receives the step's `result`, if it gave one. */
    readonly onResult?: (result: StepArgument) => void,
  ) {}

  /** @internal */
  toJSON(): StepArgument[] {
    return [this.module.name, this.functionName, ...this.args.map(toLuaValue)];
  }
}

export function toLuaValue(argument: StepArgument | bigint): StepArgument {
  // Lua refuses half a surrogate pair, and would fail the whole batch for it.
  return typeof argument === 'string' || typeof argument === 'bigint' ? String(argument).toWellFormed() : argument;
}

/** The same as `JSON.stringify(steps)`, which is slow to call `toJSON` itself. */
export function encodeSteps(steps: readonly Step[]): string {
  return JSON.stringify(steps.map((step) => step.toJSON()));
}

/** What `steps.decide` reports for a job, unless every step passed with nothing to say. */
export interface Verdict {
  stop?: true;
  error?: string;
  /** By the step's position, counted from 1. */
  results?: Record<string, StepArgument>;
}

export function deliverResults(steps: readonly Step[], { results }: Verdict): void {
  for (const position in results) steps[Number(position) - 1]?.onResult?.(results[position]!);
}
