import type { WorkerDefinition } from '../definition';
import { URGENCIES, WORKER_RESOURCES } from '../options';

/** Something that a routing query can ask about a worker. */
export interface Attribute {
  /** All the values that it can have, where they are fixed. */
  readonly choices?: readonly string[];
  valuesOf(worker: WorkerDefinition): readonly (string | undefined)[];
}

const FLAG = ['true', 'false'];

/** Under GitLab's names, so that its rules carry over. `worker_resources` and `idempotent` are additions. */
export const ATTRIBUTES = new Map<string, Attribute>([
  ['worker_name', { valuesOf: ({ name }) => [name] }],
  ['name', { valuesOf: ({ queue }) => [queue] }],
  ['queue_namespace', { valuesOf: (worker) => [namespaceOf(worker)] }],
  ['feature_category', { valuesOf: ({ options }) => [options.featureCategory] }],
  ['urgency', { choices: URGENCIES, valuesOf: ({ options }) => [options.urgency] }],
  ['worker_resources', { choices: WORKER_RESOURCES, valuesOf: ({ options }) => [options.workerResources] }],
  ['resource_boundary', { choices: ['cpu', 'memory', 'unknown'], valuesOf: (worker) => [boundaryOf(worker)] }],
  ['has_external_dependencies', { choices: FLAG, valuesOf: ({ options }) => [`${!!options.externalDependencies}`] }],
  ['idempotent', { choices: FLAG, valuesOf: ({ options }) => [`${!!options.idempotent}`] }],
  ['tags', { valuesOf: ({ options }) => options.tags ?? [] }],
]);

/** GitLab's word for `workerResources`. */
export function boundaryOf({ options }: WorkerDefinition): string {
  return options.workerResources?.replace('_bound', '') ?? 'unknown';
}

/** GitLab's cron workers are in the namespace `cronjob`, and its rules pick them by it. */
export function namespaceOf({ options, isCron }: WorkerDefinition): string | undefined {
  return options.queueNamespace ?? (isCron ? 'cronjob' : undefined);
}
