import { type Command, InvalidArgumentError, Option } from 'commander';

export interface ApplicationFlags {
  require?: string[];
  import?: string[];
  config?: string;
  environment?: string;
  verbose?: boolean;
}

/** The flags of every command that calls `loadApplication`. */
export function addApplicationFlags(command: Command): Command {
  return command
    .option('-r, --require <path>', 'load a file or a folder of workers; repeatable', repeated(String))
    .option('--import <module>', 'load a module before all else, such as instrumentation; repeatable', repeated(String))
    .option('-C, --config <file>', 'read this config file (default: config/pillion.yml)')
    .option('-e, --environment <name>', 'the environment, which picks a section of the config file')
    .option('-v, --verbose', 'log at debug level');
}

/** Ends a command's help with examples, each a purpose and a command line. Its subcommands get those that use them. */
export function addExamples(command: Command, examples: Record<string, string>): Command {
  const entries = Object.entries(examples);
  for (const subcommand of command.parent ? command.commands : []) {
    const own = entries.filter(([, line]) => `${line} `.includes(` ${command.name()} ${subcommand.name()} `));
    if (own.length > 0) addExamples(subcommand, Object.fromEntries(own));
  }
  const lines = entries.map(([purpose, line]) => `  # ${purpose}\n  ${line}`);
  return command.addHelpText('after', `\nExamples:\n${lines.join('\n\n')}`);
}

/** Collects a flag that may be given many times. */
export function repeated<T>(parse: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Give a whole number of 1 or more.');
  return Number(text);
}

/** A flag that takes a whole number from 1 to `most`, and says so in its help. */
export function optionUpTo(most: number, flags: string, description: string): Option {
  return new Option(flags, `${description}, up to ${most}`).argParser((text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  });
}

export function seconds(text: string): number {
  if (!/^\d+(?:\.\d+)?$/.test(text)) throw new InvalidArgumentError('Give a number of seconds, such as 25.');
  return Number(text);
}

export function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a port from 0 to 65535.');
  return Number(text);
}
