import type { Command } from 'commander';

export interface Subcommand {
  name: string;
  /** Its line in `pillion --help`. */
  summary: string;
  /** Called only when the command is chosen. `define` gives the command its options, its examples and its action. */
  load: () => Promise<{ define: (command: Command) => void }>;
}

/**
 * Every command but the default one, each with a file of its own under commands/:
 *
 *     { name: 'routes', summary: 'show where each worker goes', load: () => import('./commands/routes.js') },
 *
 * The process ends when an action's promise settles, with `process.exitCode` if the action set one.
 */
export const subcommands: Subcommand[] = [
  { name: 'org', summary: 'take organizations into and out of maintenance', load: () => import('./commands/org.js') },
  { name: 'cron', summary: 'list, run, enable and disable cron entries', load: () => import('./commands/cron.js') },
];
