import type { ProcessStanding } from '../middleware/organization-maintenance-mode/roll-call';
import type { OrganizationStatus } from '../middleware/organization-maintenance-mode/status';
import { printable } from '../support/printable';
import { formatAge } from './output';
import { formatTable } from './table';

export function describeStatuses(statuses: readonly OrganizationStatus[]): string {
  if (statuses.length === 0) return 'No organization is in maintenance, and no job is buffered.';
  const tables = [[['ID', 'STATE', 'BUFFERED', 'OLDEST', 'NOTES'], ...statuses.map(toRow)]];
  const workers = new Map(
    statuses.flatMap((each) => each.unattributedWorkers).map((each) => [each.name, each.lastRanAt]),
  );
  if (workers.size > 0) {
    const rows = [...workers].map(([name, lastRanAt]) => [name, lastRanAt.toISOString()]);
    tables.push([['RAN WITH NO ORGANIZATION MEANWHILE', 'LAST'], ...rows]);
  }
  return tables.map(formatTable).join('\n\n');
}

export function describeProgress(processes: readonly ProcessStanding[]): string {
  const others = processes.filter(({ standing }) => standing !== 'clear');
  const lines = others.map(({ identity, detail }) => printable(`  ${identity} ${detail}`));
  return [`${processes.length - others.length} of ${processes.length} processes are clear`, ...lines].join('\n');
}

function toRow({ id, state, enforced, buffered, ageSeconds, resumed, dropped }: OrganizationStatus): string[] {
  const notes = [
    !enforced && 'not enforced',
    resumed !== null && `draining: ${resumed} of ${resumed + buffered} resumed`,
    dropped && `${dropped.jobs} dropped, restorable until ${dropped.restorableUntil.toISOString()}`,
  ];
  return [id, state, String(buffered), formatAge(ageSeconds), notes.filter(Boolean).join('; ')];
}
