import type { Command } from 'commander';
import type { CronListing } from '../../admin';
import { PillionError } from '../../errors';
import { printable } from '../../support/printable';
import { addSubcommand, type AdminFlags, loadAdmin } from '../admin-command';
import { addExamples } from '../flags';
import { type Columns, formatTime, report, tableOf } from '../output';

const FIRED_BY = { pillion: 'Pillion', both: 'Pillion and Ruby', ruby: 'left to Ruby' };
const NO_ENTRIES = 'No live process has a schedule. To see that of your workers, load them with -r.';

const COLUMNS: Columns<CronListing> = {
  NAME: ({ name }) => name,
  CLASS: ({ className }) => className,
  CRON: ({ cron }) => cron,
  QUEUE: ({ queue }) => queue,
  STATUS: ({ status }) => status,
  'LAST RUN': ({ lastRun }) => formatTime(lastRun),
  'NEXT RUN': ({ nextRun }) => formatTime(nextRun),
  'FIRED BY': ({ firedBy, isLive }) =>
    FIRED_BY[firedBy] + (isLive ? '' : firedBy === 'ruby' ? ' (not loaded there)' : ' (no live Pillion process)'),
};

export function define(command: Command): void {
  addSubcommand(command, 'list', 'show each entry with its last and next run').action(list);
  addSubcommand(command, 'run <name>', "enqueue an entry's job now").action(run);
  addSubcommand(command, 'enable <name>', 'let an entry fire again').action((name, flags) =>
    turn('enable', name, flags),
  );
  addSubcommand(command, 'disable <name>', 'stop an entry in every process').action((name, flags) =>
    turn('disable', name, flags),
  );
  addExamples(command, {
    'See what the live processes have scheduled': 'pillion cron list',
    'Include the schedule of code that is not running': 'pillion cron list -r ./workers',
    'Stop an entry until it is enabled again': 'pillion cron disable nightly_report',
    'Let it fire again': 'pillion cron enable nightly_report',
    'Make up for a run that it missed': 'pillion cron run nightly_report',
  });
}

async function list(flags: AdminFlags): Promise<void> {
  const entries = await (await loadAdmin(flags)).cron.list();
  report(flags, entries, () => tableOf(entries, COLUMNS, NO_ENTRIES));
}

async function run(name: string, flags: AdminFlags): Promise<void> {
  const jid = await (await loadAdmin(flags)).cron.run(name);
  if (!jid) throw new PillionError(`${name} was not enqueued: it is a duplicate, or client middleware cancelled it.`);
  report(flags, { jid }, () => printable(`Enqueued ${name} as JID-${jid}`));
}

async function turn(action: 'enable' | 'disable', name: string, flags: AdminFlags): Promise<void> {
  await (await loadAdmin(flags)).cron[action](name);
  report(flags, { name, status: `${action}d` }, () => printable(`${name} is ${action}d`));
}
