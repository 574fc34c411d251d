import type { Command } from 'commander';
import type { Period, Stats } from '../../admin';
import { MAX_DAYS, MAX_MINUTES } from '../../admin/bounds';
import { addAdminFlags, type AdminFlags, loadAdmin } from '../admin-command';
import { addExamples, optionUpTo } from '../flags';
import { formatAge, formatCount, formatTime, listOf, report, tableOf } from '../output';

export function define(command: Command): void {
  addAdminFlags(command)
    .addOption(optionUpTo(MAX_DAYS, '--days <n>', 'show the history by UTC day instead'))
    .addOption(optionUpTo(MAX_MINUTES, '--minutes <n>', 'show it by minute').conflicts('days'))
    .action(stats);
  addExamples(command, {
    'The totals now': 'pillion stats',
    'The last week, for a script': 'pillion stats --days 7 --json',
  });
}

async function stats(flags: AdminFlags & { days?: number; minutes?: number }): Promise<void> {
  const admin = await loadAdmin(flags);
  const { days, minutes } = flags;
  if (!days && !minutes) {
    const totals = await admin.stats();
    return report(flags, totals, () => describeTotals(totals));
  }
  const periods = await (days ? admin.history(days) : admin.throughput(minutes));
  const columns = {
    [days ? 'DAY' : 'MINUTE']: ({ at }: Period) => formatTime(at)!.slice(0, days ? 10 : 16),
    PROCESSED: ({ processed }: Period) => processed,
    FAILED: ({ failed }: Period) => failed,
  };
  report(flags, periods, () => tableOf(periods, columns, ''));
}

function describeTotals(totals: Stats): string {
  return listOf({
    Processed: totals.processed,
    Failed: totals.failed,
    Enqueued: totals.enqueued,
    Scheduled: totals.scheduled,
    Retrying: totals.retry,
    Held: totals.held,
    Dead: totals.dead,
    Processes: totals.processes,
    Busy: `${formatCount(totals.busy)} of ${formatCount(totals.concurrency)}`,
    Latency: formatAge(totals.latency),
  });
}
