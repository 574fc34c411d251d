import { DATA_CONSISTENCIES, type DataConsistency } from '../middleware/data-consistency/options';
import { type Deduplicate, DEDUPLICATE_RULE } from '../middleware/duplicate-jobs/options';
import {
  CONCURRENCY_LIMIT_RULE,
  type ConcurrencyLimitOptions,
  type DeclaredCap,
} from '../middleware/concurrency-limit/options';
import { RATE_LIMIT_RULE, type RateLimitOptions } from '../middleware/rate-limit/options';
import type { JsonObject } from '../protocol/json';
import type { Payload } from '../protocol/payload';
import type { Job } from '../server/job';
import * as is from '../settings/rules';

/** What may differ from one enqueue to the next. All but `queue` travel in the payload, under Sidekiq's names. */
export interface JobOptions {
  /** Default: `pillion`, and `default` for a `remoteWorker`. */
  queue?: string;
  /** How many times to retry. `true` means `maxRetries`. With `0` a failed job goes to `dead`; with `false` it is dropped. */
  retry?: boolean | number;
  /** Retry for this many seconds from the first failure, however many times that is. */
  retryFor?: number;
  /** The queue for retries. Default: the one that the job failed in. */
  retryQueue?: string;
  /** Whether a job that is out of retries is kept in `dead`. */
  dead?: boolean;
  /** Store the error's stack with a failed job: all of it, or this many lines. */
  backtrace?: boolean | number;
}

export const URGENCIES = ['high', 'medium', 'low', 'throttled'] as const;
export type Urgency = (typeof URGENCIES)[number];

export const WORKER_RESOURCES = ['cpu_bound', 'memory_bound'] as const;

/** What a routing query can spell as one value. */
export const WORD = String.raw`[\p{L}\p{M}\p{N}_:./-]+`;

/** Gives the organization of a job whose payload names none: an integer, a string or nothing, or a promise of one. */
export type OrganizationOf = (job: Readonly<Payload>) => unknown;

/** What local and remote workers can both declare. */
export interface SharedOptions extends JobOptions {
  /** The part of the product that owns the worker. */
  featureCategory?: string;
  /** Sets the target for the wait: 10 seconds, 5 minutes, an hour, or none. */
  urgency?: Urgency;
  /** Whether running a job twice is harmless. A job that is not is acknowledged before its slot is used again. */
  idempotent?: boolean;
  /** The positions, from 0, of the arguments that may appear in logs. */
  loggableArguments?: readonly number[];
  /** Derives the organization of a job that names none. */
  organizationOf?: OrganizationOf;
  /** What limits the worker's jobs. Routing rules can give such workers processes of their own. */
  workerResources?: (typeof WORKER_RESOURCES)[number];
  /** Whether the jobs wait on services that others run, and so cannot promise to be quick. */
  externalDependencies?: boolean;
  /** Labels for routing rules to match. */
  tags?: readonly string[];
  /** Makes the queue `<namespace>:<queue>`, by default named after the worker. Serving the namespace serves it. */
  queueNamespace?: string;
  /** Drops a job while another with the same arguments and organization is waiting, or also while that runs. */
  deduplicate?: Deduplicate;
  /** Whether `this.databasePool` may be a replica's. Default: `always`, the primary. */
  dataConsistency?: DataConsistency;
  /** Whether arguments of 100 kB or more are compressed. Default: yes, unless Ruby runs the job. */
  compress?: boolean;
  /** Whether its jobs are written as Active Job writes them. A worker runs such jobs with or without this. */
  activeJob?: boolean;
}

/** Seconds until the next attempt; `discard` to drop the job; `kill` to send it to `dead`; nothing for the default. */
export type RetryDecision = number | 'discard' | 'kill' | null | undefined | void;

/** What `@worker` takes. */
export interface WorkerOptions extends SharedOptions {
  /** The class name on the wire. It is spelled out because minifiers rename classes. */
  name: string;
  featureCategory: string;
  urgency: Urgency;
  idempotent: boolean;
  /** How often its queue is checked beside others, by a process that serves all queues. Default: 1. */
  weight?: number;
  /** `count` is the number of retries so far. */
  retryIn?: (count: number, error: unknown, job: Job) => RetryDecision | Promise<RetryDecision>;
  /** Called when the job is out of retries. Return `discard` to keep it out of `dead`. */
  retriesExhausted?: (job: Job, error: unknown) => unknown;
  /** How many of its jobs may run at once, in all processes together. */
  concurrencyLimit?: DeclaredCap | ConcurrencyLimitOptions;
  /** How many of its jobs may start within an interval, in all processes together. */
  rateLimit?: RateLimitOptions;
  /** After this many seconds `this.signal` is aborted, and the job fails once `perform` has settled. */
  timeout?: number;
  /** When a `CronjobWorker` runs: a cron expression, with an optional time zone after it. */
  cron?: string;
}

/** What a base class gives its workers in `static workerDefaults`. */
export type WorkerDefaults = Readonly<Partial<Omit<WorkerOptions, 'name'>>>;

/** What `remoteWorker` takes. */
export interface RemoteWorkerOptions extends SharedOptions {
  /** What runs the job. Default: `ruby`. */
  runtime?: 'ruby' | 'pillion';
}

const flagOrCount = is.either(is.boolean, is.integer(0));
const WHOLE_WORD = new RegExp(`^${WORD}$`, 'u');
const word = is.rule(
  'a word of letters, digits and _ : . / -',
  (value) => typeof value === 'string' && WHOLE_WORD.test(value),
);

export const JOB_RULES: is.Rules<JobOptions> = {
  queue: is.text,
  retry: flagOrCount,
  retryFor: is.integer(1, 1_000_000_000),
  retryQueue: is.text,
  dead: is.boolean,
  backtrace: flagOrCount,
};

const SHARED_RULES: is.Rules<SharedOptions> = {
  ...JOB_RULES,
  featureCategory: is.text,
  urgency: is.oneOf(...URGENCIES),
  idempotent: is.boolean,
  loggableArguments: is.listOf(is.integer(0)),
  organizationOf: is.callback,
  workerResources: is.oneOf(...WORKER_RESOURCES),
  externalDependencies: is.boolean,
  tags: is.listOf(word),
  queueNamespace: word,
  deduplicate: DEDUPLICATE_RULE,
  dataConsistency: is.oneOf(...DATA_CONSISTENCIES),
  compress: is.boolean,
  activeJob: is.boolean,
};

export const WORKER_RULES: is.Rules<WorkerOptions> = {
  name: is.required(is.text),
  ...SHARED_RULES,
  featureCategory: is.required(SHARED_RULES.featureCategory),
  urgency: is.required(SHARED_RULES.urgency),
  idempotent: is.required(SHARED_RULES.idempotent),
  weight: is.integer(1, 1_000_000),
  retryIn: is.callback,
  retriesExhausted: is.callback,
  concurrencyLimit: CONCURRENCY_LIMIT_RULE,
  rateLimit: RATE_LIMIT_RULE,
  // Node's timers go no further than 24.8 days.
  timeout: is.secondsUpTo(24 * 86_400),
  cron: is.text,
};

export const REMOTE_WORKER_RULES: is.Rules<RemoteWorkerOptions> = {
  ...SHARED_RULES,
  runtime: is.oneOf('ruby', 'pillion'),
};

export function toPayloadFields({ retry, retryFor, retryQueue, dead, backtrace }: JobOptions): JsonObject {
  return { retry, retry_for: retryFor, retry_queue: retryQueue, dead, backtrace };
}
