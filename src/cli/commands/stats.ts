import { type Command, Option } from 'commander';
import type { Period, Stats } from '../../admin';
import { addAdminFlags, type AdminFlags, loadAdmin } from '../admin-command';
import { addExamples, integerUpTo } from '../flags';
import { formatAge, formatCount, formatTime, listOf, report, tableOf } from '../output';

export function define(command: Command): void {
  addAdminFlags(command)
    .option('--days <n>', 'show the history by UTC day instead, up to 1825', integerUpTo(1825))
    .addOption(
      new Option('--minutes <n>', 'show it by minute, up to 480').argParser(integerUpTo(480)).conflicts('days'),
    )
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
