import { stringify } from 'yaml';
import { boundaryOf, namespaceOf } from '../worker/routing/attributes';
import { servedNamespace, weighQueues } from '../worker/routing/queues';
import type { Route } from '../worker/routing/router';

export const HEADER =
  '# Written by `pillion queues generate`. Change the workers or the routing rules, not this file.\n';

/** The two files in GitLab's forms, by name. */
export function queueFiles(routes: readonly Route[]): Record<string, string> {
  const queues = weighQueues(routes, (route) => servedNamespace(route) ?? route.queue);
  return {
    'all_queues.yml': toYaml(routes.map(describeWorker)),
    'sidekiq_queues.yml': toYaml({ ':queues': queues.toSorted(([a], [b]) => (a < b ? -1 : 1)) }),
  };
}

function describeWorker({ worker }: Route) {
  const { options } = worker;
  return {
    ':name': worker.queue,
    ':worker_name': worker.name,
    ':feature_category': options.featureCategory,
    ':has_external_dependencies': options.externalDependencies ?? false,
    ':urgency': options.urgency,
    ':resource_boundary': boundaryOf(worker),
    ':weight': options.weight ?? 1,
    ':idempotent': options.idempotent,
    ':tags': options.tags ?? [],
    ':queue_namespace': namespaceOf(worker) ?? null,
  };
}

/** Ruby reads YAML 1.1, in which a queue named `no` must be quoted. It takes a plain `:key` for a symbol. */
function toYaml(data: unknown): string {
  return HEADER + stringify(data, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 });
}
