import type { Command } from 'commander';
import type { Route } from '../../worker/routing/router';
import { addApplicationFlags, addExamples, type ApplicationFlags } from '../flags';
import { loadApplication, withWorkers } from '../load-application';
import { printJson } from '../output';
import { formatTable } from '../table';

export function define(command: Command): void {
  addApplicationFlags(command).option('--json', 'print JSON').action(showRoutes);
  addExamples(command, { "Show production's routes": 'pillion routes -r ./workers -e production' });
}

async function showRoutes(flags: ApplicationFlags & { json?: boolean }): Promise<void> {
  const { pillion } = withWorkers(await loadApplication(flags));
  const { localRoutes } = await import('../fleet.js');
  const { registry } = await import('../../worker/registry.js');
  const routes = [...localRoutes(pillion), ...pillion.router.routesOf(registry.remoteWorkers)];
  if (flags.json) return printJson(routes.map(toPlain));

  const rows = routes.map((route) => [route.worker.name, route.queue, describeRule(route)]);
  console.log(formatTable([['WORKER', 'QUEUE', 'RULE'], ...rows]));
  const used = new Set(routes.map(({ rule }) => rule));
  const unused = pillion.router.rules.filter((rule) => !used.has(rule));
  if (unused.length === 0) return;
  console.log(`\n${formatTable([['UNUSED RULE'], ...unused.map(({ number, query }) => [`${number}: ${query}`])])}`);
}

function describeRule({ worker, rule }: Route): string {
  if (rule) return `${rule.number}: ${rule.query}`;
  return worker.runtime === 'ruby' ? 'none: runs in Ruby' : 'none';
}

function toPlain({ worker, queue, rule }: Route) {
  return {
    worker: worker.name,
    runtime: worker.runtime,
    queue,
    rule: rule?.number ?? null,
    query: rule?.query ?? null,
  };
}
