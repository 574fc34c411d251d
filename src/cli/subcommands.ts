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
  { name: 'stats', summary: 'show totals and history', load: () => import('./commands/stats.js') },
  {
    name: 'queues',
    summary: 'list, pause and clear queues, and write their files',
    load: () => import('./commands/queues.js'),
  },
  {
    name: 'jobs',
    summary: 'list, search, retry, kill, delete and move jobs',
    load: () => import('./commands/jobs.js'),
  },
  { name: 'processes', summary: 'list, quiet and stop processes', load: () => import('./commands/processes.js') },
  {
    name: 'workers',
    summary: 'show workers with their rates and waiting times',
    load: () => import('./commands/workers.js'),
  },
  { name: 'holds', summary: 'show where limits and maintenance hold jobs', load: () => import('./commands/holds.js') },
  { name: 'enqueue', summary: 'enqueue a job', load: () => import('./commands/enqueue.js') },
  {
    name: 'doctor',
    summary: 'check connections, settings, queues and the schema',
    load: () => import('./commands/doctor.js'),
  },
  { name: 'cluster', summary: 'run and supervise several processes', load: () => import('./commands/cluster.js') },
  { name: 'routes', summary: 'show where each worker goes', load: () => import('./commands/routes.js') },
  { name: 'check', summary: 'check the workers against the conventions', load: () => import('./commands/check.js') },
  { name: 'generate', summary: 'write a new worker and its spec', load: () => import('./commands/generate.js') },
  { name: 'org', summary: 'take organizations into and out of maintenance', load: () => import('./commands/org.js') },
  { name: 'cron', summary: 'list, run, enable and disable cron entries', load: () => import('./commands/cron.js') },
  { name: 'web', summary: 'serve the dashboard', load: () => import('./commands/web.js') },
];
