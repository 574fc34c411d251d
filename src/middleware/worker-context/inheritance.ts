import type { WorkerDefinition } from '../../worker/definition';

/** The caller of a job that inherits no context. */
export const CRON_CALLER = 'Cronjob';

/** A cron job works for everyone, so it takes only the organization from whoever enqueued it. */
export function inheritsContext({ isCron }: WorkerDefinition): boolean {
  return !isCron;
}

/** A worker that serves many features is `not_owned`, and its jobs count under their caller's category. */
export function ownFeatureCategory({ options }: WorkerDefinition): string | undefined {
  return options.featureCategory === 'not_owned' ? undefined : options.featureCategory;
}
