import type { Command } from 'commander';
import type { Pillion } from '../../pillion';
import { printable } from '../../support/printable';
import { CHECK_NAMES } from '../../tooling/check-names';
import type { Finding, Project } from '../../tooling/checks';
import { addApplicationFlags, addExamples, type ApplicationFlags } from '../flags';
import { loadApplication, withWorkers } from '../load-application';

export function define(command: Command): void {
  addApplicationFlags(command)
    .argument('[groups...]', 'the queues of each process, as for `pillion cluster` (default: the config file)')
    .action(check);
  addExamples(command, {
    'Check the workers against the production settings': 'pillion check -r ./workers -e production',
    'With processes that the config file does not list': 'pillion check urgent mail,exports -r ./workers',
  });
}

async function check(groups: string[], flags: ApplicationFlags): Promise<void> {
  const { pillion } = withWorkers(await loadApplication(flags));
  const project = await describeProject(pillion, groups);
  const findings = (await import('../../tooling/checks.js')).findProblems(project);
  const { checkExceptions: exceptions = {} } = pillion.settings.current;

  const open = findings.filter((finding) => !exceptions[finding.check]?.includes(finding.worker));
  for (const finding of open) console.log(describeFinding(finding));
  for (const name of CHECK_NAMES) {
    const found = new Set(findings.filter((finding) => finding.check === name).map(({ worker }) => worker));
    const idle = exceptions[name]?.filter((worker) => !found.has(worker)) ?? [];
    for (const worker of idle) console.log(printable(`Note: check_exceptions.${name} no longer needs ${worker}.`));
  }
  if (!project.featureCategories) console.log('Note: feature_categories is not set, so any category passes.');
  console.log(
    `Workers: ${project.routes.length}. Findings: ${open.length}. Excepted: ${findings.length - open.length}.`,
  );
  if (open.length > 0) process.exitCode = 1;
}

async function describeProject(pillion: Pillion, given: string[]): Promise<Project> {
  const { localRoutes, queueGroups, servedQueues } = await import('../fleet.js');
  const { loadSchedule } = await import('../../cron/schedule.js');
  const { expressionOf, isOwn } = await import('../../cron/entry.js');
  const { queues, featureCategories } = pillion.settings.current;

  const routes = localRoutes(pillion);
  const schedule = await loadSchedule(pillion, new Map(routes.map(({ worker }) => [worker.name, worker])));
  // It throws for an expression that would stop a server's start.
  for (const entry of schedule.filter(isOwn)) expressionOf(entry);
  // Where the settings have both, plain processes serve `queues` beside the cluster's.
  const groups = [...queueGroups(pillion, given), ...(queues && given.length === 0 ? [{}] : [])];
  return { routes, schedule, servedQueues: servedQueues(pillion, groups), featureCategories };
}

function describeFinding({ check: name, worker, problem, fix }: Finding): string {
  return [`${name}: ${worker} ${problem}.`, `  ${fix}.`].map(printable).join('\n');
}
