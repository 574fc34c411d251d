import type { Command } from 'commander';
import type { Admin, ChangeOptions, Outcome, Selection } from '../admin';
import type { AdminFlags } from './admin-command';
import { confirm, interruptibly, withProgress } from './interaction';
import { EXIT, formatCount, reportLines } from './output';

export interface ChangeFlags extends AdminFlags {
  dryRun?: boolean;
  yes?: boolean;
}

export interface JobChange {
  verb: string;
  past: string;
  /** Whether it can destroy jobs. A killed job can be trimmed from `dead`. */
  isDestructive?: boolean;
  apply: (admin: Admin, selection: Selection, options: ChangeOptions) => Promise<Outcome>;
}

export const JOB_CHANGES = {
  retry: { verb: 'retry', past: 'Retried', apply: ({ jobs }, ...rest) => jobs.retry(...rest) },
  run: { verb: 'enqueue', past: 'Enqueued', apply: ({ jobs }, ...rest) => jobs.runNow(...rest) },
  kill: { verb: 'kill', past: 'Killed', isDestructive: true, apply: ({ jobs }, ...rest) => jobs.kill(...rest) },
  delete: { verb: 'delete', past: 'Deleted', isDestructive: true, apply: ({ jobs }, ...rest) => jobs.delete(...rest) },
} satisfies Record<string, JobChange>;

export function addChangeFlags(command: Command, { isDestructive }: Pick<JobChange, 'isDestructive'> = {}): Command {
  command.option('-n, --dry-run', 'count the jobs, and change nothing');
  return isDestructive ? command.option('-y, --yes', 'do not ask for confirmation') : command;
}

/** Confirms, makes and reports a change, and sets the exit code. */
export async function changeJobs(admin: Admin, change: JobChange, selection: Selection, flags: ChangeFlags) {
  const { dryRun = false } = flags;
  if (change.isDestructive && !dryRun) await confirm(flags, () => question(admin, change, selection));
  const outcome = await interruptibly((signal) =>
    withProgress('Working', (onProgress) => change.apply(admin, selection, { dryRun, onProgress, signal })),
  );
  const lead = dryRun ? `Would ${change.verb}` : change.past;
  reportLines(flags, { ...outcome, dryRun }, ...describeOutcome(lead, outcome));
  if (outcome.refused.length > 0) process.exitCode ??= EXIT.incomplete;
  else if (outcome.changed === 0 && !isWholePlace(selection)) process.exitCode ??= EXIT.notFound;
}

/** Emptying what is empty already is no failure. */
function isWholePlace(selection: Selection): boolean {
  return typeof selection === 'object' && 'in' in selection && !selection.filter;
}

async function question(admin: Admin, change: JobChange, selection: Selection): Promise<string> {
  if (typeof selection === 'string' || !('in' in selection)) {
    return `Really ${change.verb} ${formatCount([selection].flat().length, 'job')}?`;
  }
  const dryRun = () =>
    withProgress('Counting', (onProgress) => change.apply(admin, selection, { dryRun: true, onProgress }));
  const count = selection.filter ? (await dryRun()).changed : await admin.jobs.size(selection.in);
  return `Really ${change.verb} ${formatCount(count, 'job')} in ${selection.in}?`;
}

function describeOutcome(lead: string, { changed, gone, refused }: Outcome): string[] {
  const lines = [`${lead} ${formatCount(changed, 'job')}.`];
  if (gone > 0) lines.push(`${formatCount(gone, 'job')} had left meanwhile.`);
  for (const { reason, count } of refused) lines.push(`Left ${formatCount(count, 'job')} alone: ${reason}`);
  return lines;
}
