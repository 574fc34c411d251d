import type { ConfigValue } from '../config-file/config-value';
import { valuesIn } from '../config-file/environments';
import { readConfigFile } from '../config-file/read-config-file';
import { resolveAddress } from '../redis/address';
import { checkOptions, type Options, type QueueOption } from '../settings/options';
import { closestName } from '../support/spelling';
import { readRules } from '../worker/routing/rules-file';
import { parseQueueEntry, parseQueueGroup } from './queue-entry';

export interface ProcessConfig {
  options: Options;
  /** What to load when `-r` is not given. */
  paths: string[];
  warnings: string[];
}

/** The keys that set an option. Later ones win, so `log_level` overrides `verbose`. */
const OPTION_KEYS: Record<string, (value: ConfigValue) => Options> = {
  concurrency: (value) => ({ concurrency: value.number() }),
  queues: (value) => ({ queues: readQueues(value) }),
  capsules: (value) => ({ capsules: readCapsules(value) }),
  routing_rules: (value) => ({ routingRules: readRules(value) }),
  queue_groups: (value) => ({ queueGroups: value.items().map(readQueueGroup) }),
  feature_categories: (value) => ({ featureCategories: readTexts(value) }),
  check_exceptions: (value) => ({
    checkExceptions: Object.fromEntries(Array.from(value.entries(), ([check, names]) => [check, readTexts(names)])),
  }),
  timeout: (value) => ({ timeout: value.number() }),
  tag: (value) => ({ tag: value.text() }),
  labels: (value) => ({ labels: readTexts(value) }),
  verbose: (value) => (value.boolean() ? { logLevel: 'debug' } : {}),
  log_level: (value) => ({ logLevel: value.text() as Options['logLevel'] }),
  skip_default_job_logging: (value) => ({ logJobs: !value.boolean() }),
  log_jobs: (value) => ({ logJobs: value.boolean() }),
  share_queue: (value) => ({ shareQueue: value.boolean() }),
  // As a map, this key belongs to the sidekiq-scheduler gem.
  scheduler: (value) => (value.kind === 'map' ? {} : { scheduler: value.boolean() }),
  cron: (value) => ({ cron: value.boolean() }),
  cron_file: (value) => ({ cronFile: value.text() }),
  cron_catch_up: (value) => ({ cronCatchUp: value.number() }),
  max_retries: (value) => ({ maxRetries: value.number() }),
  dead_max_jobs: (value) => ({ deadMaxJobs: value.number() }),
  dead_timeout_in_seconds: (value) => ({ deadTimeoutInSeconds: value.number() }),
  liveness_timeout: (value) => ({ livenessTimeout: value.number() }),
  metrics_port: (value) => ({ metricsPort: value.number() }),
  metrics_host: (value) => ({ metricsHost: value.text() }),
  max_stall: (value) => ({ maxStall: value.number() }),
  redis: (value) => ({ redis: readRedisUrl(value) }),
};

const KEYS = [...Object.keys(OPTION_KEYS), 'require'];

/** Any key that is not ours is left to Ruby. These are the ones that would pass for a misspelling of ours. */
const RUBY_LOOKALIKES = ['schedule'];

/** Reads a file in the form of sidekiq.yml. */
export async function readProcessConfig(file: string, environment: string, env = process.env): Promise<ProcessConfig> {
  const topLevel = (await readConfigFile(file, env)).entries();
  const values = valuesIn(topLevel, environment);
  refuseMisspellings(values, KEYS);

  const options: Options = {};
  for (const [key, read] of Object.entries(OPTION_KEYS)) {
    const value = values.get(key);
    if (!value || value.isEmpty) continue;
    const option = read(value);
    checkOptions(value.place, option);
    Object.assign(options, option);
  }

  const paths = (values.get('require')?.items() ?? []).map((item) => item.text()).filter((it) => !it.endsWith('.rb'));
  return { options, paths, warnings: topLevel.has(environment) ? [] : warnOfSimilarSections(topLevel, environment) };
}

function refuseMisspellings(values: Map<string, ConfigValue>, known: string[]): void {
  for (const [key, value] of values) {
    if (known.includes(key) || RUBY_LOOKALIKES.includes(key)) continue;
    const meant = closestName(key, known);
    if (meant) value.fail(`unknown key. Did you mean "${meant}"?`);
  }
}

/** Only a warning, because `staging2` may well stand beside `staging`. */
function warnOfSimilarSections(topLevel: Map<string, ConfigValue>, environment: string): string[] {
  return [...topLevel]
    .filter(([key, value]) => value.kind === 'map' && closestName(key, [environment]))
    .map(([key, value]) => `${value.place}: the section "${key}" is not used: the environment is "${environment}"`);
}

function readQueues(value: ConfigValue): QueueOption[] {
  return value.items().flatMap((item) => {
    const entry = (parts: ConfigValue[], ...name: string[]) =>
      parseQueueEntry([...name, ...parts.map((part) => part.text())].join(','), (why) => item.fail(why));

    if (item.kind === 'map') return Array.from(item.entries(), ([name, weight]) => entry(weight.items(), name));
    if (typeof item.toPlain() === 'number') {
      item.fail(`${item.text()} stands where a queue's name should. Write a weight as "- [name, ${item.text()}]"`);
    }
    // YAML folds such lines into one name.
    if (item.kind === 'scalar' && /^-| - /.test(item.text())) {
      item.fail(`found the queue "${item.text()}". Line up the list's dashes, and put a space after each`);
    }
    return item.isEmpty ? [] : [entry(item.items())];
  });
}

function readTexts(value: ConfigValue): string[] {
  return value.items().map((item) => item.text());
}

function readQueueGroup(value: ConfigValue): string {
  const group = readTexts(value).join(',');
  parseQueueGroup(group, (why) => value.fail(why));
  return group;
}

function readCapsules(value: ConfigValue): Options['capsules'] {
  return Object.fromEntries(
    Array.from(value.entries(), ([name, capsule]) => {
      const values = capsule.entries();
      refuseMisspellings(values, ['queues', 'concurrency']);
      const queues = values.get('queues') ?? capsule.fail('a capsule needs "queues"');
      const concurrency = values.get('concurrency');
      return [
        name,
        { queues: readQueues(queues), ...(concurrency?.isEmpty === false && { concurrency: concurrency.number() }) },
      ];
    }),
  );
}

function readRedisUrl(value: ConfigValue): string {
  const written = value.kind === 'map' ? onlyUrl(value) : value;
  const url = written.text();
  try {
    resolveAddress({ url });
  } catch (error) {
    written.fail((error as Error).message);
  }
  return url;
}

/** Dropping a `password` or a `db` beside the URL would connect to the wrong place, so they are refused. */
function onlyUrl(value: ConfigValue): ConfigValue {
  const values = value.entries();
  for (const [key, other] of values) {
    if (key !== 'url') other.fail('only "url" is read here. Put this in the URL, or in configure({ redis })');
  }
  return values.get('url') ?? value.fail('expected a URL');
}
