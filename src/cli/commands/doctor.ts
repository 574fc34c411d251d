import type { Command } from 'commander';
import type { Finding } from '../../admin';
import { addAdminFlags, type AdminFlags, loadAdmin } from '../admin-command';
import { addExamples } from '../flags';
import { type Columns, EXIT, report, tableOf } from '../output';

const COLUMNS: Columns<Finding> = {
  STATUS: ({ status }) => status,
  CHECK: ({ check }) => check,
  FINDING: ({ message }) => message,
};

export function define(command: Command): void {
  addAdminFlags(command).action(async (flags: AdminFlags) => {
    const findings = await (await loadAdmin(flags)).diagnose();
    report(flags, findings, () => tableOf(findings, COLUMNS, ''));
    if (findings.some(({ status }) => status === 'problem')) process.exitCode = EXIT.incomplete;
  });
  addExamples(command, {
    'Check Redis, the queues and the processes': 'pillion doctor',
    'Also check the database that the application configures': 'pillion doctor -r ./workers',
  });
}
