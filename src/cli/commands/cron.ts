import type { Command } from 'commander';
import type { CronListing } from '../../cron/operations';
import { PillionError } from '../../errors';
import { printable } from '../../support/printable';
import { addApplicationFlags, addExamples, type ApplicationFlags } from '../flags';
import { loadApplication } from '../load-application';
import { formatTable } from '../table';

const FIRED_BY = { pillion: 'Pillion', both: 'Pillion and Ruby', ruby: 'left to Ruby' };

export function define(command: Command): void {
  const subcommand = (name: string, summary: string) => addApplicationFlags(command.command(name).description(summary));
  subcommand('list', 'show each entry with its last and next run').option('--json', 'print JSON').action(list);
  subcommand('run <name>', "enqueue an entry's job now").action(run);
  subcommand('enable <name>', 'let an entry fire again').action((name, flags) => setStatus(name, 'enabled', flags));
  subcommand('disable <name>', 'stop an entry in every process').action((name, flags) =>
    setStatus(name, 'disabled', flags),
  );
  addExamples(command, {
    'See what the live processes have scheduled': 'pillion cron list',
    'Include the schedule of code that is not running': 'pillion cron list -r ./workers',
    'Stop an entry until it is enabled again': 'pillion cron disable nightly_report',
  });
}

async function load(flags: ApplicationFlags) {
  const { pillion } = await loadApplication(flags);
  return { pillion, cron: await import('../../cron/operations.js') };
}

async function list(flags: ApplicationFlags & { json?: boolean }): Promise<void> {
  const { pillion, cron } = await load(flags);
  const entries = await cron.listCronEntries(pillion);
  const header = ['NAME', 'CLASS', 'CRON', 'QUEUE', 'STATUS', 'LAST RUN', 'NEXT RUN', 'FIRED BY'];
  if (flags.json) console.log(JSON.stringify(entries, undefined, 2));
  else if (entries.length > 0) console.log(formatTable([header, ...entries.map(toRow)]));
  else console.log('No live process has a schedule. To see that of your workers, load them with -r.');
}

function toRow({ name, className, cron, queue, status, lastRun, nextRun, firedBy, isLive }: CronListing): string[] {
  const times = [lastRun, nextRun].map((time) => time?.toISOString().replace(/\.\d+/, '') ?? '-');
  const note = isLive ? '' : firedBy === 'ruby' ? ' (not loaded there)' : ' (no live Pillion process)';
  return [name, className, cron, queue ?? '-', status, ...times, FIRED_BY[firedBy] + note];
}

async function run(name: string, flags: ApplicationFlags): Promise<void> {
  const { pillion, cron } = await load(flags);
  const jid = await cron.runCronEntry(pillion, name);
  if (!jid) throw new PillionError(`${name} was not enqueued: it is a duplicate, or client middleware cancelled it.`);
  console.log(printable(`Enqueued ${name} as JID-${jid}`));
}

async function setStatus(name: string, status: CronListing['status'], flags: ApplicationFlags): Promise<void> {
  const { pillion, cron } = await load(flags);
  await cron.setCronStatus(pillion, name, status);
  console.log(printable(`${name} is ${status}`));
}
