import type { Job } from '../server/job';
import type { Urgency } from '../worker/options';

/** Seconds from enqueue to start. A throttled job is meant to wait. */
const TARGETS: Record<Urgency, number | undefined> = { high: 10, medium: 300, low: 3600, throttled: undefined };

export function waitTargetSeconds(urgency: Urgency | undefined): number | undefined {
  return urgency && TARGETS[urgency];
}

export function urgencyTarget({ worker }: Job): number | undefined {
  return waitTargetSeconds(worker.options.urgency);
}

export function missedUrgencyTarget(job: Job): boolean {
  return (job.latencySeconds ?? 0) > (urgencyTarget(job) ?? Infinity);
}
