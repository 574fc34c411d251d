import type { Command } from 'commander';
import type { QueueSummary } from '../../admin';
import { show } from '../../errors';
import { addSubcommand, type AdminFlags, loadAdmin } from '../admin-command';
import { ExitError } from '../failure';
import { addExamples } from '../flags';
import { addChangeFlags, type ChangeFlags, changeJobs, JOB_CHANGES } from '../job-changes';
import { type Columns, EXIT, formatAge, note, report, reportLines, tableOf } from '../output';
import { defineGenerate } from './queues-generate';

const COLUMNS: Columns<QueueSummary> = {
  QUEUE: ({ name }) => name,
  SIZE: ({ size }) => size,
  LATENCY: ({ latency }) => formatAge(latency),
  PILLION: ({ processes }) => processes.pillion,
  RUBY: ({ processes }) => processes.ruby,
  STATE: ({ paused }) => (paused ? 'paused' : ''),
};

export function define(command: Command): void {
  addSubcommand(command, 'list', 'show sizes, latencies and how many processes serve each', true).action(list);
  addSubcommand(command, 'pause <queue>', 'stop every Pillion process from taking its jobs').action(pause);
  addSubcommand(command, 'resume <queue>', 'let them take its jobs again').action(resume);
  addChangeFlags(addSubcommand(command, 'clear <queue>', 'delete its jobs'), JOB_CHANGES.delete).action(clear);
  addExamples(command, {
    'List the queues': 'pillion queues list',
    'Hold a queue back during an incident': 'pillion queues pause mailers',
    'Let it run again': 'pillion queues resume mailers',
    'Empty a queue from a script': 'pillion queues clear mailers --yes',
    'Write the queue files': 'pillion queues generate -r ./workers',
  });
  // Last, since it has examples of its own.
  defineGenerate(command);
}

async function list(flags: AdminFlags): Promise<void> {
  const queues = await (await loadAdmin(flags)).queues.list();
  report(flags, queues, () => tableOf(queues, COLUMNS, 'No queues.'));
}

async function pause(name: string, flags: AdminFlags): Promise<void> {
  const { queues } = await loadAdmin(flags);
  const queue = (await queues.list()).find((each) => each.name === name);
  const changed = await queues.pause(name);
  reportLines(flags, { name, paused: true, changed }, `${name} ${changed ? 'is now' : 'was already'} paused.`);
  if (!queue) note(`No job or process has used the queue ${name} yet. If that is a slip, resume it.`);
  if (queue?.processes.ruby) note('Ruby processes serve it too, and only Sidekiq Pro obeys a pause.');
}

async function resume(name: string, flags: AdminFlags): Promise<void> {
  const changed = await (await loadAdmin(flags)).queues.resume(name);
  reportLines(flags, { name, paused: false, changed }, `${name} ${changed ? 'is resumed' : 'was not paused'}.`);
}

async function clear(name: string, flags: ChangeFlags): Promise<void> {
  const admin = await loadAdmin(flags);
  if (!(await admin.queues.list()).some((queue) => queue.name === name)) {
    throw new ExitError(`There is no queue ${show(name)}. See pillion queues.`, EXIT.notFound);
  }
  await changeJobs(admin, JOB_CHANGES.delete, { in: `queue:${name}` }, flags);
}
