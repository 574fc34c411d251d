import { PillionError, show } from '../errors';
import type { WorkerDefinition } from '../worker/definition';
import type { JobOptions } from '../worker/options';
import { CronExpression } from './expression/cron-expression';

export type CronStatus = 'enabled' | 'disabled';

/** One line of the schedule. It is plain data, so that processes can publish it in Redis. */
export interface Entry {
  name: string;
  className: string;
  cron: string;
  /** Where it is written, such as `config/schedule.yml:12`. */
  place: string;
  /** sidekiq-cron's namespace. */
  namespace: string;
  /** As written. An operator or Ruby may say otherwise. */
  status: CronStatus;
  description?: string;
  /** Whether it says `active_job: true`, and so is Ruby's whatever its class. */
  isActiveJob?: boolean;
  /** Absent when the entry is left to Ruby. */
  job?: EntryJob;
}

export interface EntryJob {
  worker: WorkerDefinition;
  argsJson: string;
  queue: string;
  /** Whether the entry states its queue, or takes the worker's. */
  namesQueue: boolean;
  retry?: JobOptions['retry'];
  organizationId?: string;
  /** Whether the time of the enqueue follows the arguments. */
  dateAsArgument?: boolean;
}

/** An entry that Pillion fires. */
export type OwnEntry = Entry & { job: EntryJob };

export const DEFAULT_NAMESPACE = 'default';

export function isOwn(entry: Entry): entry is OwnEntry {
  return entry.job !== undefined;
}

export function expressionOf({ name, cron, place }: Entry): CronExpression {
  try {
    return new CronExpression(cron, name);
  } catch (error) {
    if (!(error instanceof PillionError)) throw error;
    throw new PillionError(`${place}: cannot read ${show(cron)}, the cron of ${show(name)}: ${error.message}.`);
  }
}
