/** `FUZZ=100` makes the properties of parsers run 100 times as long, and `FUZZ_SEED` gives them other inputs. */
export function fuzzed(seed: number, numRuns: number) {
  return { seed: Number(process.env.FUZZ_SEED ?? seed), numRuns: numRuns * Number(process.env.FUZZ ?? 1) };
}
