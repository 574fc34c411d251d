import { type Command, Option } from 'commander';
import { PillionError } from '../../errors';
import type { AllClear, WaitOptions } from '../../middleware/organization-maintenance-mode/all-clear';
import { addSubcommand, type AdminFlags, loadAdmin } from '../admin-command';
import { addExamples, repeated, seconds } from '../flags';
import { describeProgress, describeStatuses } from '../organization-reports';
import { formatCount, report, reportLines } from '../output';

type WaitFlags = AdminFlags & Pick<WaitOptions, 'timeout' | 'ignore' | 'ignoreSilent' | 'ignoreUnenforced'>;

const OUTCOMES = {
  start: [
    'maintenance_initialization',
    'is in maintenance_initialization. Its jobs still run, until "pillion org confirm"',
  ],
  confirm: [
    'maintenance',
    'is in maintenance. Jobs that had started may still be running: "pillion org wait" tells when none is',
  ],
  cancel: ['active', 'is active'],
  finish: ['active', 'is active. The running processes return its buffered jobs to their queues'],
};

export function define(command: Command): void {
  const subcommand = (name: string, summary: string) => addSubcommand(command, name, summary);
  subcommand('status [id]', 'show states and buffers').action(status);
  subcommand('start <id>', 'begin the window in which jobs still run').action((id, flags) => move('start', id, flags));
  addWaitFlags(
    subcommand('confirm <id>', 'begin maintenance, in which jobs are buffered').option(
      '--wait',
      'then do as wait does',
    ),
  ).action(confirm);
  addWaitFlags(subcommand('wait <id>', 'return once no job of the organization runs or can start')).action(wait);
  subcommand('cancel <id>', 'go back to active before confirm').action((id, flags) => move('cancel', id, flags));
  subcommand('finish <id>', 'end maintenance').action((id, flags) => move('finish', id, flags));
  subcommand('restore <id>', 'bring back jobs that were dropped because the row was missing').action(restore);
  subcommand('setup', 'create the organizations table, if there is none')
    .option('--trigger', 'also announce changes that others make, such as Rails')
    .option('--print', 'print the SQL instead of running it')
    .action(setUp);
  addExamples(command, {
    'Hold back the jobs of organization 7, and wait until none runs':
      'pillion org start 7 -r ./workers && pillion org confirm 7 --wait -r ./workers',
    'Wait only, where Rails changes the state': 'pillion org wait 7 --timeout 600 -r ./workers',
    'See its state and its buffer': 'pillion org status 7 -r ./workers',
    'Call it off before it is confirmed': 'pillion org cancel 7 -r ./workers',
    'Let its jobs run again': 'pillion org finish 7 -r ./workers',
    'Bring back a buffer that a wrong database URL had dropped': 'pillion org restore 7 -r ./workers',
    'See the SQL for the table and its trigger': 'pillion org setup --trigger --print -r ./workers',
  });
}

function addWaitFlags(command: Command): Command {
  const options = [
    new Option('-t, --timeout <seconds>', 'how long to wait (default: 300)').argParser(seconds),
    new Option('--ignore <process>', 'let this host, host:pid or identity be silent or not enforce').argParser(
      repeated(String),
    ),
    new Option('--ignore-silent', 'go on without processes that do not answer in 10 seconds'),
    new Option('--ignore-unenforced', 'go on without processes that do not enforce maintenance'),
  ];
  // Otherwise `confirm --timeout 60` would return at once, and pass for an all-clear.
  for (const option of options) command.addOption(option.implies({ wait: true }));
  return command;
}

async function load(flags: AdminFlags) {
  const { pillion } = await loadAdmin(flags);
  if (pillion.organizations.isConfigured) return pillion;
  throw new PillionError(
    'Organizations are not configured. With -r, load the file that calls configure({ database: { url }, organizations: true }).',
  );
}

async function status(id: string | undefined, flags: AdminFlags): Promise<void> {
  const { maintenance } = await load(flags);
  const statuses = id === undefined ? await maintenance.list() : [await maintenance.status(id)];
  const json = id === undefined ? statuses : statuses[0];
  report(flags, json, () => describeStatuses(statuses));
}

async function move(name: keyof typeof OUTCOMES, id: string, flags: AdminFlags): Promise<void> {
  await (await load(flags)).maintenance[name](id);
  const [state, outcome] = OUTCOMES[name];
  reportLines(flags, { id, state }, `Organization ${id} ${outcome}.`);
}

async function confirm(id: string, flags: WaitFlags & { wait?: boolean }): Promise<void> {
  if (!flags.wait) return move('confirm', id, flags);
  const { maintenance } = await load(flags);
  announce(id, flags, (await maintenance.confirm(id, { wait: true, ...waitOptions(flags) }))!);
}

async function wait(id: string, flags: WaitFlags): Promise<void> {
  announce(id, flags, await (await load(flags)).maintenance.wait(id, waitOptions(flags)));
}

function waitOptions({ timeout, ignore, ignoreSilent, ignoreUnenforced }: WaitFlags): WaitOptions {
  const onProgress: WaitOptions['onProgress'] = (processes) => console.error(describeProgress(processes));
  return { timeout, ignore, ignoreSilent, ignoreUnenforced, onProgress };
}

function announce(id: string, flags: AdminFlags, { clear, ignored }: AllClear): void {
  reportLines(
    flags,
    { id, state: 'maintenance', clear, ignored },
    ...ignored.map(({ identity, detail }) => `Ignored: ${identity} ${detail}.`),
    clear.length + ignored.length === 0 && 'No process is running on this Redis. If some should be, check REDIS_URL.',
    `All clear: organization ${id} is in maintenance, and no job of it runs. Processes that confirm: ${clear.length}.`,
  );
}

async function restore(id: string, flags: AdminFlags): Promise<void> {
  const restored = await (await load(flags)).maintenance.restore(id);
  if (restored === 0) throw new PillionError(`Organization ${id} has no dropped jobs. They are kept for 7 days.`);
  reportLines(flags, { id, restored }, `Restored ${formatCount(restored, 'job')} to the buffer of organization ${id}.`);
}

async function setUp(flags: AdminFlags & { trigger?: boolean; print?: boolean }): Promise<void> {
  const { organizations, database } = await load(flags);
  const { layout } = organizations;
  const { trigger = false } = flags;
  const schema = await import('../../organizations/schema.js');
  if (flags.print) {
    const sql = schema.tableSql(layout) + (trigger ? schema.triggerSql(layout) : '');
    return report(flags, { sql }, () => sql);
  }
  const created = await schema.createTable(database.primary, layout);
  if (trigger) await schema.createTriggers(database.primary, layout);
  const { table } = layout;
  reportLines(
    flags,
    { table, created, trigger },
    created ? `Created the table ${table} and its index.` : `The table ${table} exists, and stays as it is.`,
    trigger && 'Its triggers now announce each change of maintenance.',
  );
}
