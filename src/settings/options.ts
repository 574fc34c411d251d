import type { Logger } from 'pino';
import { DATABASE_RULE, type DatabaseOptions } from '../database/options';
import { type OrganizationOptions, ORGANIZATIONS_RULE } from '../organizations/options';
import { isPlainObject } from '../protocol/json';
import type { RedisSettings } from '../redis/address';
import type { Performer, WorkerClass } from '../worker/definition';
import { CHECK_EXCEPTIONS_RULE, type CheckExceptions } from '../tooling/check-names';
import type { OrganizationOf } from '../worker/options';
import { compileRules, ROUTING_RULES_RULE, type RoutingRule } from '../worker/routing/rules';
import * as is from './rules';

/** A queue's name, or its name and weight. With no weights, queues are served strictly in order. */
export type QueueOption = string | readonly [name: string, weight: number];

export interface CapsuleOptions {
  queues: readonly QueueOption[];
  concurrency?: number;
}

export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;

/** What `configure` and `new Pillion` take. */
export interface Options {
  /** A URL, or the connection's details. Default: `REDIS_URL`, else port 6379 on this machine. */
  redis?: string | RedisSettings;
  /** PostgreSQL, for data consistency and organizations. */
  database?: DatabaseOptions;
  /** The most bytes of JSON that a job's arguments may be, at enqueue and after decompression. */
  maxArgumentBytes?: number;
  /** Turns maintenance mode on. `true` reads the table `organizations(id, state)` from `database`. */
  organizations?: boolean | OrganizationOptions;
  /** Default: `PILLION_LOG_LEVEL`, else `info`. */
  logLevel?: (typeof LOG_LEVELS)[number];
  /** A pino logger to write to, in place of Pillion's own. It keeps its own level. */
  logger?: Logger;
  /** Whether each job's end is logged, and at `debug` its start. Failures always are. */
  logJobs?: boolean;
  /** Builds the worker for a job, for dependency injection. Default: a new instance for each job. */
  instantiate?: (workerClass: WorkerClass) => Performer | Promise<Performer>;
  /** For workers that have no `organizationOf` of their own. */
  organizationOf?: OrganizationOf;
  /** The first rule that matches a worker decides its queue. Every process needs the same rules. */
  routingRules?: readonly RoutingRule[];

  /** The workers that a server runs. Default: every class declared with `@worker`. */
  workers?: readonly WorkerClass[];
  /** Default: the queues of the workers. */
  queues?: readonly QueueOption[];
  /** For `pillion cluster`: the queues of each process, such as `['urgent', 'mail,exports']`. */
  queueGroups?: readonly string[];
  /** How many jobs run at once. */
  concurrency?: number;
  /** Further groups of queues, each with slots of its own. */
  capsules?: Record<string, CapsuleOptions>;
  /** Seconds that running jobs get to finish at shutdown. */
  timeout?: number;
  /** The process's name in dashboards. Default: the working directory's. */
  tag?: string;
  /** Shown beside the process in dashboards. */
  labels?: readonly string[];
  /** Default: the first of `APP_ENV`, `NODE_ENV`, `RAILS_ENV` and `RACK_ENV`, else `development`. */
  environment?: string;
  /** Serve a queue even though a live Ruby process serves it too. */
  shareQueue?: boolean;
  /** Whether this process moves due jobs from `schedule` and `retry` to their queues. */
  scheduler?: boolean;
  /** Whether this process fires cron entries. */
  cron?: boolean;
  /** The schedule file. Default: `config/schedule.yml` and `config/sidekiq_cron_jobs.yml`, if they exist. */
  cronFile?: string;
  /** For how many seconds a cron tick that no process was there to fire is still made up. */
  cronCatchUp?: number;
  /** The number of retries that `retry: true` means. */
  maxRetries?: number;
  /** How many jobs `dead` keeps. */
  deadMaxJobs?: number;
  /** For how long `dead` keeps a job. */
  deadTimeoutInSeconds?: number;
  /** Seconds without contact after which this process is presumed dead, and its jobs are run by others. */
  livenessTimeout?: number;
  /** Serves `/metrics`, `/liveness` and `/readiness` on this port. With 0 the system chooses one. */
  metricsPort?: number;
  /** The address that `metricsPort` is opened on. Default: loopback. */
  metricsHost?: string;
  /** Seconds for which the event loop may be blocked before `/liveness` fails. */
  maxStall?: number;

  /** For `pillion check`: the feature categories that workers may have. */
  featureCategories?: readonly string[];
  /** For `pillion check`: by check, the names whose findings are accepted. */
  checkExceptions?: CheckExceptions;
}

export const DEFAULTS = {
  maxArgumentBytes: 20_000_000,
  logLevel: 'info',
  logJobs: true,
  concurrency: 5,
  timeout: 25,
  environment: 'development',
  shareQueue: false,
  scheduler: true,
  cron: true,
  cronCatchUp: 3600,
  maxRetries: 25,
  deadMaxJobs: 10_000,
  deadTimeoutInSeconds: 180 * 24 * 60 * 60,
  livenessTimeout: 20,
  metricsHost: '127.0.0.1',
  maxStall: 300,
} satisfies Options;

const concurrency = is.integer(1, 100_000);
const weight = is.integer(0, 1_000_000);

const queues = is.listOf(
  is.rule(
    "a queue's name or [name, weight]",
    (queue) =>
      is.text.accepts(queue) || (Array.isArray(queue) && is.text.accepts(queue[0]) && weight.accepts(queue[1])),
  ),
);

const sentinel = is.rule(
  '{ host, port }',
  (value) => isPlainObject(value) && is.text.accepts(value.host) && is.integer(1, 65_535).accepts(value.port),
);

const redis = is.shape<RedisSettings>({
  url: is.secret(is.text),
  username: is.text,
  password: is.secret(is.text),
  db: is.integer(0),
  tls: is.secret(
    is.rule(
      'an object of tls.connect options, without functions or a secureContext',
      (value) => isPlainObject(value) && !value.secureContext && !Object.values(value).some(is.callback.accepts),
    ),
  ),
  sentinels: is.secret(is.listOf(sentinel)),
  name: is.text,
  sentinelUsername: is.text,
  sentinelPassword: is.secret(is.text),
});

const CAPSULE_RULES: is.Rules<CapsuleOptions> = { queues: is.required(queues), concurrency };

const RULES: is.Rules<Options> = {
  redis: is.secret(is.either(is.text, redis)),
  database: DATABASE_RULE,
  maxArgumentBytes: is.integer(1, 250_000_000),
  organizations: ORGANIZATIONS_RULE,
  logLevel: is.oneOf(...LOG_LEVELS),
  logger: is.rule('a pino logger', (value) => typeof (value as Logger | null)?.child === 'function'),
  logJobs: is.boolean,
  instantiate: is.callback,
  organizationOf: is.callback,
  routingRules: ROUTING_RULES_RULE,
  workers: is.listOf(is.rule('a worker class', is.callback.accepts)),
  queues,
  concurrency,
  queueGroups: is.listOf(is.text),
  featureCategories: is.listOf(is.text),
  checkExceptions: CHECK_EXCEPTIONS_RULE,
  capsules: is.rule('an object of capsules by name', isPlainObject),
  timeout: is.rule('a number of seconds', (value) => value === 0 || is.seconds.accepts(value)),
  tag: is.text,
  labels: is.listOf(is.text),
  environment: is.text,
  shareQueue: is.boolean,
  scheduler: is.boolean,
  cron: is.boolean,
  cronFile: is.text,
  cronCatchUp: is.integer(0, 7 * 24 * 60 * 60),
  maxRetries: is.integer(0),
  deadMaxJobs: is.integer(1),
  deadTimeoutInSeconds: is.seconds,
  metricsPort: is.integer(0, 65_535),
  metricsHost: is.text,
  maxStall: is.integer(1),
  livenessTimeout: is.rule(
    'a number of seconds from 1 to 86400',
    (value) => is.seconds.accepts(value) && +value! >= 1 && +value! <= 86_400,
  ),
};

/** Throws a PillionError that names `place`, the option and what it may be. */
export function checkOptions(place: string, options: unknown): asserts options is Options {
  is.check(place, options, RULES);
  compileRules(place, (options as Options).routingRules ?? []);
  for (const [name, capsule] of Object.entries((options as Options).capsules ?? {})) {
    is.check(place, capsule, CAPSULE_RULES, `capsules.${name}.`);
  }
}
