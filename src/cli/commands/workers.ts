import type { Command } from 'commander';
import type { WorkerSummary } from '../../admin';
import { MAX_MINUTES } from '../../admin/bounds';
import { addAdminFlags, type AdminFlags, loadAdmin } from '../admin-command';
import { addExamples, optionUpTo } from '../flags';
import { type Columns, formatAge, report, tableOf } from '../output';

const COLUMNS: Columns<WorkerSummary> = {
  WORKER: ({ name }) => name,
  QUEUE: ({ queue }) => queue,
  CATEGORY: ({ featureCategory }) => featureCategory,
  URGENCY: ({ urgency }) => urgency,
  'PER MIN': ({ perMinute }) => perMinute.toFixed(1),
  PROCESSED: ({ processed }) => processed,
  FAILED: ({ failed }) => failed,
  DURATION: ({ durationMs }) => formatMs(durationMs),
  WAIT: ({ waitMs }) => formatMs(waitMs),
  TARGET: ({ targetMs }) => formatMs(targetMs),
  LATE: ({ late, targetMs }) => targetMs && late,
};

export function define(command: Command): void {
  addAdminFlags(command)
    .addOption(optionUpTo(MAX_MINUTES, '--minutes <n>', 'the period of the figures').default(60))
    .action(async (flags: AdminFlags & { minutes: number }) => {
      const workers = await (await loadAdmin(flags)).workers(flags.minutes);
      report(flags, workers, () => tableOf(workers, COLUMNS, 'No live process has a worker, and no job has run.'));
    });
  addExamples(command, { 'Which workers waited too long in the last five minutes': 'pillion workers --minutes 5' });
}

function formatMs(ms: number | undefined): string | undefined {
  if (ms === undefined) return undefined;
  return ms < 2000 ? `${Math.round(ms)} ms` : formatAge(ms / 1000);
}
