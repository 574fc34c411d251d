import type { Command } from 'commander';
import type { HoldSummary } from '../../admin';
import { MAX_HOLDS } from '../../admin/bounds';
import { addAdminFlags, type AdminFlags, loadAdmin } from '../admin-command';
import { addExamples, optionUpTo } from '../flags';
import { type Columns, formatCount, formatSince, note, report, tableOf } from '../output';

const COLUMNS: Columns<HoldSummary> = {
  PLACE: ({ place }) => place,
  JOBS: ({ size }) => size,
  OLDEST: ({ oldestAt }) => formatSince(oldestAt),
};

export function define(command: Command): void {
  addAdminFlags(command)
    .addOption(optionUpTo(MAX_HOLDS, '--limit <n>', 'how many of the largest to show').default(100))
    .action(async (flags: AdminFlags & { limit: number }) => {
      const { holds, total } = await (await loadAdmin(flags)).holds(flags.limit);
      report(flags, { holds, total }, () => tableOf(holds, COLUMNS, 'No job is held.'));
      if (total > holds.length && !flags.json) note(`These are the largest of ${formatCount(total, 'hold')}.`);
    });
  addExamples(command, {
    'See where jobs are held': 'pillion holds',
    'List the jobs in one of those places': 'pillion jobs list held:maintenance:7',
  });
}
