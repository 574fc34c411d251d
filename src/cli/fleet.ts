import { readdirSync } from 'node:fs';
import { PillionError } from '../errors';
import type { Pillion } from '../pillion';
import { type CapsulePlan, planCapsules } from '../server/queue-plan';
import type { QueueOption } from '../settings/options';
import { registry } from '../worker/registry';
import type { Route } from '../worker/routing/router';
import { parseQueueGroup } from './queue-entry';

/** A kind of process. Without a `name` it is plain `pillion`, which serves what the settings say. */
export interface QueueGroup {
  name?: string;
  queues?: QueueOption[];
}

/** The groups that are given, else those of the settings, else one plain process. */
export function queueGroups(pillion: Pillion, given: readonly string[]): QueueGroup[] {
  const names = given.length > 0 ? given : (pillion.settings.current.queueGroups ?? []);
  const refuse = (why: string) => {
    throw new PillionError(why);
  };
  if (isExpandedStar(given)) refuse("The shell has replaced * with the names of files. Quote it: '*'");
  return names.length > 0 ? names.map((name) => ({ name, queues: parseQueueGroup(name, refuse) })) : [{}];
}

/** Where the workers that run here go, in order of name. The order is the same in every locale. */
export function localRoutes(pillion: Pillion): Route[] {
  const workers = registry.runnable(pillion.settings.current.workers);
  return pillion.router.routesOf([...workers.keys()].sort().map((name) => workers.get(name)!));
}

/** What a process of the group would serve. */
export function capsulesOf(pillion: Pillion, group: QueueGroup): CapsulePlan[] {
  const settings = pillion.settings.current;
  return planCapsules({ ...settings, queues: group.queues ?? settings.queues }, localRoutes(pillion));
}

export function servedQueues(pillion: Pillion, groups: readonly QueueGroup[]): Set<string> {
  return new Set(groups.flatMap((group) => capsulesOf(pillion, group)).flatMap(({ queues }) => queues));
}

function isExpandedStar(words: readonly string[]): boolean {
  if (words.length < 2) return false;
  const files = readdirSync('.').filter((name) => !name.startsWith('.'));
  return files.length > 1 && files.every((name) => words.includes(name));
}
