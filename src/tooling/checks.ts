import { type Entry, isOwn } from '../cron/entry';
import { show } from '../errors';
import { closestName } from '../support/spelling';
import type { WorkerDefinition } from '../worker/definition';
import { registry } from '../worker/registry';
import type { Route } from '../worker/routing/router';
import { CHECK_NAMES, type CheckName } from './check-names';
import { isRubyClass } from './ruby-classes';

/** All that the checks look at. */
export interface Project {
  routes: readonly Route[];
  schedule: readonly Entry[];
  servedQueues: ReadonlySet<string>;
  featureCategories: readonly string[] | undefined;
}

export interface Finding {
  check: CheckName;
  /** The class name, by which an exception accepts the finding. */
  worker: string;
  problem: string;
  fix: string;
}

type Check = (project: Project) => Iterable<Omit<Finding, 'check'>>;

const CHECKS: Record<CheckName, Check> = {
  *idempotent({ routes }) {
    for (const { worker } of routes.filter(({ worker }) => !worker.options.idempotent)) {
      yield {
        worker: worker.name,
        problem: 'is not idempotent, and a job can run twice',
        fix: 'Make perform check the state before it acts, and set idempotent: true',
      };
    }
  },

  *feature_category({ routes, featureCategories: known }) {
    for (const { worker } of routes) {
      const category = worker.options.featureCategory!;
      if (!known || known.includes(category)) continue;
      const meant = closestName(category, known);
      yield {
        worker: worker.name,
        problem: `has the unknown feature category ${show(category)}`,
        fix: `Use ${meant ? show(meant) : 'one from feature_categories'}, or add it to feature_categories`,
      };
    }
  },

  *urgency({ routes }) {
    for (const { worker } of routes.filter(({ worker }) => worker.options.urgency === 'high')) {
      for (const burden of burdensOf(worker)) {
        yield {
          worker: worker.name,
          problem: `has high urgency but ${burden}, so it cannot promise to be quick`,
          fix: 'Lower its urgency, or move that part to a worker of its own',
        };
      }
    }
  },

  *cron({ schedule, routes }) {
    const known = [...routes.map(({ worker }) => worker), ...registry.remoteWorkers].map(({ name }) => name);
    for (const { name, className, place, isActiveJob } of schedule) {
      if (known.includes(className) || isActiveJob || isRubyClass(className)) continue;
      const meant = closestName(className, known);
      yield {
        worker: className,
        problem: `is the class of the cron entry ${show(name)} at ${place}, and no worker has that name`,
        fix: `${meant ? `Write ${show(meant)}` : 'Load the worker'}, or remove the entry. If Ruby runs it, list it in check_exceptions.cron`,
      };
    }
  },

  *queue({ routes, schedule, servedQueues }) {
    const uses = [
      ...routes.map(({ worker, queue }) => ({ worker, queue, how: 'goes to' })),
      ...routes.map(({ worker }) => ({ worker, queue: worker.options.retryQueue, how: 'is retried in' })),
      ...schedule
        .filter(isOwn)
        .filter(({ job }) => routes.some(({ worker, queue }) => worker === job.worker && queue !== job.queue))
        .map(({ name, job }) => ({ ...job, how: `is sent by the cron entry ${show(name)} to` })),
    ];
    for (const { worker, queue, how } of uses) {
      if (queue === undefined || servedQueues.has(queue)) continue;
      yield {
        worker: worker.name,
        problem: `${how} the queue ${show(queue)}, which no configured process serves`,
        fix: `Add ${show(queue)} to queues or to one of the queue_groups, or use a queue that is served`,
      };
    }
  },
};

export function findProblems(project: Project): Finding[] {
  return CHECK_NAMES.flatMap((check) => Array.from(CHECKS[check](project), (finding) => ({ check, ...finding })));
}

function* burdensOf({ options }: WorkerDefinition): Iterable<string> {
  if (options.workerResources === 'memory_bound') yield 'is memory_bound';
  if (options.externalDependencies) yield 'has external dependencies';
}
