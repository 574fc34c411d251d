import type { Command } from 'commander';
import type { Admin } from '../admin';
import { PillionError, show } from '../errors';
import { addApplicationFlags, type ApplicationFlags } from './flags';
import { loadApplication } from './load-application';

export interface AdminFlags extends ApplicationFlags {
  json?: boolean;
}

export function addAdminFlags(command: Command): Command {
  return addApplicationFlags(command).option('--json', 'print JSON');
}

export function addSubcommand(parent: Command, usage: string, summary: string, isDefault = false): Command {
  const command = addAdminFlags(parent.command(usage, { isDefault }).description(summary));
  return isDefault ? command.allowExcessArguments().hook('preAction', () => refuseStrayWord(parent, command)) : command;
}

/** Commander gives a misspelt subcommand to the default one, as an argument. */
function refuseStrayWord(parent: Command, { args: [word] }: Command): void {
  if (word === undefined) return;
  const names = parent.commands.map((command) => command.name()).join(', ');
  throw new PillionError(`Unexpected ${show(word)}. The commands of pillion ${parent.name()} are ${names}.`);
}

export async function loadAdmin(flags: AdminFlags): Promise<Admin> {
  // Log lines go to standard output too, where they would spoil the JSON.
  const { pillion } = await loadApplication(flags, flags.json && !flags.verbose ? { logLevel: 'silent' } : {});
  const { Admin } = await import('../admin/index.js');
  return new Admin(pillion);
}
