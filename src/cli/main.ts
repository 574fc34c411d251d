import { runAndExit } from './exit';
import { createProgram } from './program';

export function main(argv: string[]): Promise<never> {
  return runAndExit(() => createProgram().parseAsync(argv));
}
