import { type Command, Option } from 'commander';
import type { Admin, JobFilter, JobSummary, Place, Scope, Selection } from '../../admin';
import { MAX_JOBS } from '../../admin/bounds';
import { PillionError, show } from '../../errors';
import { addSubcommand, type AdminFlags, loadAdmin } from '../admin-command';
import { ExitError } from '../failure';
import { addExamples, optionUpTo, positiveInteger } from '../flags';
import { withProgress } from '../interaction';
import { addChangeFlags, type ChangeFlags, changeJobs, JOB_CHANGES, type JobChange } from '../job-changes';
import { describeJob, describeJobs, describeRunning } from '../job-reports';
import { EXIT, formatCount, note, report } from '../output';

type FilterFlags = Record<Exclude<keyof JobFilter, 'jid'>, string | undefined>;
type ListFlags = AdminFlags & FilterFlags & { limit: number; page?: number; reverse?: boolean; cursor?: string };
type SelectionFlags = ChangeFlags & FilterFlags & { in?: Scope; all?: boolean };

const SCOPES = 'scheduled, retry, dead, queue:<name>, held:<kind>:<name>, queues, held, waiting or all';
const SUMMARIES: Record<keyof typeof JOB_CHANGES, string> = {
  retry: 'enqueue failed or dead jobs, spending none of their retries',
  run: 'enqueue scheduled or retrying jobs now',
  kill: 'send jobs to the dead set',
  delete: 'delete jobs',
};

export function define(command: Command): void {
  addFilterFlags(addSubcommand(command, 'list [place]', `list or search the jobs in ${SCOPES} (default: all)`))
    .addOption(optionUpTo(MAX_JOBS, '--limit <n>', 'how many to show').default(25))
    .option('--page <n>', 'the page of one place, unfiltered', positiveInteger)
    .option('--reverse', 'list one place, unfiltered, from its end')
    .addOption(new Option('--cursor <cursor>', 'go on with a search').conflicts(['page', 'reverse']))
    .action(list);
  addSubcommand(command, 'show <job>', 'show a job, by jid or handle').action(showJob);
  addSubcommand(command, 'running', 'list the jobs that are running').action(running);
  for (const [name, change] of Object.entries<JobChange>(JOB_CHANGES)) {
    const subcommand = addSubcommand(command, `${name} [jobs...]`, SUMMARIES[name as keyof typeof JOB_CHANGES])
      .option('--in <place>', `choose among the jobs in ${SCOPES}`)
      .option('--all', 'every job there');
    addChangeFlags(addFilterFlags(subcommand), change).action(async (ids: string[], flags: SelectionFlags) => {
      const admin = await loadAdmin(flags);
      await changeJobs(admin, change, await select(admin, ids, flags), flags);
    });
  }
  addChangeFlags(addSubcommand(command, 'move <class> <queue>', "move a class's jobs to another queue"))
    .option('--in <place>', `only those in ${SCOPES}`, 'waiting')
    .action(move);
  addExamples(command, {
    'The newest dead jobs': 'pillion jobs list dead --reverse',
    "Search one organization's jobs, wherever they wait": 'pillion jobs list --organization 7 --text invoice',
    'One job, with its error and backtrace': 'pillion jobs show 5f2b1c0e9a7d4e3f8b6a1c2d',
    'What is running, for a script': 'pillion jobs running --json',
    'Retry one job': 'pillion jobs retry 5f2b1c0e9a7d4e3f8b6a1c2d',
    'Retry all that died of one error': 'pillion jobs retry --in dead --error Timeout',
    "Run a class's scheduled jobs now": 'pillion jobs run --in scheduled --class ReportWorker',
    "Stop one organization's jobs from retrying": 'pillion jobs kill --in retry --organization 7',
    'Empty the dead set from a script': 'pillion jobs delete --in dead --all --yes',
    'See how many jobs a move to Ruby would take': 'pillion jobs move Projects::CleanupWorker default --dry-run',
  });
}

function addFilterFlags(command: Command): Command {
  return command
    .option('--class <name>', 'only jobs of exactly this class')
    .option('--organization <id>', 'only jobs of this organization')
    .option('--error <text>', 'only jobs whose error has this text')
    .option('--text <text>', 'only jobs whose payload has this text');
}

function filterOf({ class: className, organization, error, text }: FilterFlags): JobFilter | undefined {
  const filter = { class: className, organization, error, text };
  return Object.values(filter).some((value) => value !== undefined) ? filter : undefined;
}

async function list(scope: Scope = 'all', flags: ListFlags): Promise<void> {
  const admin = await loadAdmin(flags);
  const { isFamily } = await import('../../admin/jobs/place.js');
  const filter = filterOf(flags);
  if (!filter && !isFamily(scope) && flags.cursor === undefined) return listPage(admin, scope, flags);
  if (flags.page || flags.reverse) {
    throw new PillionError('--page and --reverse need one place and no filter. A search goes on with --cursor.');
  }
  const jobs: JobSummary[] = [];
  let { cursor } = flags;
  await withProgress('Searching', async (onProgress) => {
    do {
      const result = await admin.jobs.search(scope, filter, {
        count: flags.limit - jobs.length,
        cursor,
        budgetMs: 100,
      });
      jobs.push(...result.jobs);
      ({ cursor } = result);
      onProgress(result);
    } while (cursor && jobs.length < flags.limit);
  });
  report(flags, { jobs, cursor }, () => describeJobs(jobs));
  if (cursor && !flags.json) note(`There may be more. Go on with --cursor ${cursor}`);
  if (filter && jobs.length === 0) process.exitCode = EXIT.notFound;
}

async function listPage(admin: Admin, place: Place, flags: ListFlags): Promise<void> {
  const { limit: count, page = 1, reverse } = flags;
  const { jobs, total } = await admin.jobs.list(place, { offset: (page - 1) * count, count, reverse });
  report(flags, { jobs, total }, () => describeJobs(jobs));
  if (total <= count || flags.json) return;
  note(`Page ${page} of ${formatCount(Math.ceil(total / count))}, of ${formatCount(total, 'job')}. See --page.`);
}

async function findWaiting({ jobs }: Admin, id: string) {
  const { isHandle } = await import('../../admin/jobs/tokens.js');
  return isHandle(id) ? jobs.get(id) : withProgress('Searching', (onProgress) => jobs.find(id, onProgress));
}

async function showJob(id: string, flags: AdminFlags): Promise<void> {
  const admin = await loadAdmin(flags);
  const job = (await findWaiting(admin, id)) ?? (await admin.processes.running()).find(({ jid }) => jid === id);
  if (!job) throw new ExitError(`There is no job ${show(id)}. It may have finished.`, EXIT.notFound);
  report(flags, job, () => describeJob(job));
}

async function running(flags: AdminFlags): Promise<void> {
  const jobs = await (await loadAdmin(flags)).processes.running();
  report(flags, jobs, () => describeRunning(jobs));
}

/** Nothing is chosen by default, so that an empty shell variable cannot select every job. */
async function select(admin: Admin, ids: string[], flags: SelectionFlags): Promise<Selection> {
  const filter = filterOf(flags);
  if (ids.length === 0) {
    if (flags.in !== undefined && Boolean(filter) !== Boolean(flags.all)) return { in: flags.in, filter };
    throw new PillionError('Name jobs by jid or handle, or give --in <place> with either a filter or --all.');
  }
  if (filter || flags.all || flags.in !== undefined) {
    throw new PillionError('Name jobs, or choose them with --in, but not both.');
  }
  const handles: string[] = [];
  for (const id of ids) {
    const job = await findWaiting(admin, id);
    if (!job) throw new ExitError(`No job ${show(id)} is waiting, so nothing was changed.`, EXIT.notFound);
    handles.push(job.handle);
  }
  return handles;
}

async function move(className: string, queue: string, flags: ChangeFlags & { in: Scope }): Promise<void> {
  const change: JobChange = {
    verb: 'move',
    past: 'Moved',
    apply: ({ jobs }, selection, options) => jobs.move(selection, queue, options),
  };
  await changeJobs(await loadAdmin(flags), change, { in: flags.in, filter: { class: className } }, flags);
}
