import { Command } from 'commander';
import { PillionError } from '../errors';
import { closestName } from '../support/spelling';
import { VERSION } from '../support/version';
import { defineRun } from './commands/run';
import { describeMisuse } from './failure';
import { subcommands as allSubcommands } from './subcommands';

export function createProgram(subcommands = allSubcommands): Command {
  const program = new Command('pillion')
    .version(`Pillion ${VERSION}`, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'print this help')
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(describeMisuse(text)) });

  for (const { name, summary } of subcommands) program.command(name).description(summary);

  defineRun(program);
  return program
    .allowExcessArguments()
    .hook('preSubcommand', async (_, command) => {
      refuseEarlyOptions(program, command);
      const chosen = await subcommands.find(({ name }) => name === command.name())?.load();
      chosen?.define(command);
    })
    .hook('preAction', (_, command) => {
      if (command === program) refuseStrayWords(program);
    });
}

/** Commander would give these to the default command, and so drop them. */
function refuseEarlyOptions(program: Command, command: Command): void {
  const early = program.options.find((option) => program.getOptionValueSource(option.attributeName()) === 'cli');
  if (early) throw new PillionError(`Put ${early.long} after the command: pillion ${command.name()} ${early.long} ...`);
}

function refuseStrayWords(program: Command): void {
  const [word] = program.args;
  if (word === undefined) return;
  const meant = closestName(
    word,
    program.commands.map((command) => command.name()),
  );
  const remedy = meant
    ? `Did you mean "${meant}"?`
    : 'Each file needs its own -r and each queue its own -q; see --help';
  throw new PillionError(`Unknown command "${word}". ${remedy}`);
}
