import type { Command } from 'commander';

export interface Subcommand {
  name: string;
  /** Its line in `pillion --help`. */
  summary: string;
  /** Called only when the command is chosen. `define` gives the command its options, its examples and its action. */
  load: () => Promise<{ define: (command: Command) => void }>;
}

/**
 * Every command but the default one, each with a file of its own under commands/.
 * The process ends when an action's promise settles, with `process.exitCode` if the action set one.
 */
export const subcommands: Subcommand[] = [
  { name: 'cluster', summary: 'run and supervise several processes', load: () => import('./commands/cluster.js') },
  { name: 'routes', summary: 'show where each worker goes', load: () => import('./commands/routes.js') },
  {
    name: 'queues',
    summary: 'write all_queues.yml and sidekiq_queues.yml',
    load: () => import('./commands/queues.js'),
  },
  { name: 'check', summary: 'check the workers against the conventions', load: () => import('./commands/check.js') },
  { name: 'generate', summary: 'write a new worker and its spec', load: () => import('./commands/generate.js') },
  { name: 'org', summary: 'take organizations into and out of maintenance', load: () => import('./commands/org.js') },
  { name: 'cron', summary: 'list, run, enable and disable cron entries', load: () => import('./commands/cron.js') },
];
