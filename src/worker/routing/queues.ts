import type { QueueOption } from '../../settings/options';
import type { Route } from './router';

/** Stands for the queues of all workers, in a list of queues to serve. */
export const ALL_QUEUES = '*';

/** The namespace of a route's queue. A rule that names a queue takes the worker out of its namespace. */
export function servedNamespace({ worker, queue }: Route): string | undefined {
  return queue === worker.queue ? worker.options.queueNamespace : undefined;
}

/** Each queue once, with the greatest weight among its workers. */
export function weighQueues(routes: readonly Route[], nameOf = (route: Route) => route.queue): [string, number][] {
  const weights = new Map<string, number>();
  for (const route of routes) {
    const name = nameOf(route);
    weights.set(name, Math.max(weights.get(name) ?? 1, route.worker.options.weight ?? 1));
  }
  return [...weights];
}

/** Replaces `*` with the queues of `routes`, and follows a namespace with the queues in it. */
export function expandQueues(queues: readonly QueueOption[], routes: readonly Route[]): QueueOption[] {
  const namespaced = routes.filter((route) => servedNamespace(route) !== undefined);
  return queues.flatMap((option): QueueOption[] => {
    const [name, weight] = typeof option === 'string' ? [option, 0] : option;
    if (name === ALL_QUEUES) return weighQueues(routes);
    const members = weighQueues(namespaced.filter((route) => servedNamespace(route) === name));
    return [option, ...members.map(([queue]) => [queue, weight] as const)];
  });
}
