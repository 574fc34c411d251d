import { type Step, type StepArgument, toLuaValue } from '../../redis/step';

/** The steps to run for one claim. */
export interface Commit {
  readonly claim: string;
  readonly steps: readonly Step[];
  /** Whether the first step stores the job. */
  readonly moves?: boolean;
  /** Replaces the claimed payload. */
  readonly payload?: string;
}

/** Commits whose steps differ only in their arguments, as `claims.lua` takes them. */
export interface Run {
  claims: string[];
  /** Those of the first claim. */
  steps: StepArgument[][];
  /** The arguments that differ, each with its place in `steps` and its value for every claim. */
  varying: [step: number, element: number, values: StepArgument[]][];
  moves?: boolean;
  payloads?: string[];
}

// A step starts with its module and its function, and Lua counts from 1.
const FIRST_ARGUMENT = 3;

/** Says once what neighbours have in common, because decoding a step costs Redis as much as running it. */
export function toRuns(commits: readonly Commit[]): Run[] {
  const runs: Run[] = [];
  let start = 0;
  for (let end = 1; end <= commits.length; end++) {
    if (end < commits.length && areAlike(commits[start]!, commits[end]!)) continue;
    runs.push(toRun(commits.slice(start, end)));
    start = end;
  }
  return runs;
}

function areAlike(one: Commit, other: Commit): boolean {
  return (
    one.moves === other.moves &&
    (one.payload === undefined) === (other.payload === undefined) &&
    one.steps.length === other.steps.length &&
    one.steps.every((step, index) => callTheSame(step, other.steps[index]!))
  );
}

function callTheSame(one: Step, other: Step): boolean {
  return (
    one.module === other.module && one.functionName === other.functionName && one.args.length === other.args.length
  );
}

function toRun(commits: Commit[]): Run {
  const { steps, moves, payload } = commits[0]!;
  const varying: Run['varying'] = [];
  steps.forEach(({ args }, step) =>
    args.forEach((first, index) => {
      if (commits.every((commit) => commit.steps[step]!.args[index] === first)) return;
      const values = commits.map((commit) => toLuaValue(commit.steps[step]!.args[index]!));
      varying.push([step + 1, index + FIRST_ARGUMENT, values]);
    }),
  );
  return {
    claims: commits.map(({ claim }) => claim),
    steps: steps.map((step) => step.toJSON()),
    varying,
    moves,
    payloads: payload === undefined ? undefined : commits.map((commit) => commit.payload!),
  };
}
