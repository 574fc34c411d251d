import type { Command } from 'commander';
import type { ProcessSummary } from '../../admin';
import { PillionError, show } from '../../errors';
import { addSubcommand, type AdminFlags, loadAdmin } from '../admin-command';
import { ExitError } from '../failure';
import { addExamples } from '../flags';
import { confirm } from '../interaction';
import { type Columns, EXIT, formatCount, formatSince, report, reportLines, shorten, tableOf } from '../output';

type SignalFlags = AdminFlags & { all?: boolean; yes?: boolean };

const COLUMNS: Columns<ProcessSummary> = {
  IDENTITY: ({ identity }) => identity,
  RUNTIME: ({ runtime, version }) => `${runtime === 'ruby' ? 'Sidekiq' : 'Pillion'} ${version ?? ''}`,
  BUSY: ({ busy, concurrency }) => `${busy}/${concurrency}`,
  MEMORY: ({ rssBytes }) => `${formatCount(rssBytes / 2 ** 20)} MB`,
  UP: ({ startedAt }) => formatSince(startedAt),
  STATE: ({ quiet, embedded }) => (quiet ? 'quiet' : 'running') + (embedded ? ', embedded' : ''),
  QUEUES: ({ queues }) => shorten(queues.join(', '), 80),
};

export function define(command: Command): void {
  addSubcommand(command, 'list', "show the live processes, Ruby's too", true).action(list);
  const signalling = (name: 'quiet' | 'stop', summary: string) =>
    addSubcommand(command, `${name} [processes...]`, `${summary}; name each by identity, host:pid or host`)
      .option('--all', "every process, Ruby's too")
      .action((names: string[], flags: SignalFlags) => signal(name, names, flags));
  signalling('quiet', 'make processes take no more jobs');
  signalling('stop', 'make processes finish their jobs and exit').option('-y, --yes', 'do not ask for confirmation');
  addExamples(command, {
    'List the processes': 'pillion processes list',
    'Before a deploy': 'pillion processes quiet --all',
    'Stop one': 'pillion processes stop worker-3:4711',
  });
}

async function list(flags: AdminFlags): Promise<void> {
  const processes = await (await loadAdmin(flags)).processes.list();
  report(flags, processes, () => tableOf(processes, COLUMNS, 'No process is running.'));
}

async function signal(action: 'quiet' | 'stop', names: string[], flags: SignalFlags): Promise<void> {
  if (names.length > 0 === Boolean(flags.all)) throw new PillionError('Either name processes or give --all.');
  const { processes } = await loadAdmin(flags);
  const live = await processes.list();
  const chosen = flags.all ? live : [...new Set(names.flatMap((name) => named(live, name)))];
  if (chosen.length === 0) throw new ExitError('No process is running.', EXIT.notFound);
  if (action === 'stop')
    await confirm(flags, () => `Really stop ${formatCount(chosen.length, 'process', 'processes')}?`);

  const told: string[] = [];
  const refused: { identity: string; reason: string }[] = [];
  for (const { identity } of chosen) {
    try {
      await processes[action](identity);
      told.push(identity);
    } catch (error) {
      if (!(error instanceof PillionError)) throw error;
      refused.push({ identity, reason: error.message });
    }
  }
  const lines = [...told.map((identity) => `Told ${identity} to ${action}.`), ...refused.map(({ reason }) => reason)];
  reportLines(flags, { told, refused }, ...lines);
  if (refused.length > 0) process.exitCode = EXIT.incomplete;
}

function named(live: ProcessSummary[], name: string): ProcessSummary[] {
  const found = live.filter(({ identity }) => `${identity}:`.startsWith(`${name}:`));
  if (found.length > 0) return found;
  throw new ExitError(`No live process is named ${show(name)}. See pillion processes.`, EXIT.notFound);
}
