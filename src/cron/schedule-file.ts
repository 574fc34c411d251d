import { type ConfigValue, TRUE } from '../config-file/config-value';
import { parseConfig, readConfigText } from '../config-file/read-config-file';
import { PillionError } from '../errors';
import type { Pillion } from '../pillion';
import { parseJson } from '../protocol/json';
import { encodeArguments } from '../protocol/strict-json';
import { check } from '../settings/rules';
import { closestName } from '../support/spelling';
import type { WorkerDefinition } from '../worker/definition';
import { JOB_RULES } from '../worker/options';
import { type CronStatus, DEFAULT_NAMESPACE, type Entry, type EntryJob } from './entry';

type Workers = ReadonlyMap<string, WorkerDefinition>;
type Values = Map<string, ConfigValue>;

const ACTIVE_JOB_KEYS = ['active_job', 'symbolize_args', 'queue_name_prefix', 'queue_name_delimiter'];
const JOB_KEYS = ['class', 'klass', 'queue', 'retry', 'args', 'date_as_argument', 'organization_id'];
const KEYS = ['name', 'namespace', 'cron', 'status', 'description', 'source', ...JOB_KEYS, ...ACTIVE_JOB_KEYS];

const USE_STATUS = 'Write "status: disabled" or "status: enabled"';
const USE_ZONE = 'Put the time zone at the end of the cron';

/** Keys of other schedulers. To pass over one would run a job that its author did not mean to run. */
const FOREIGN_KEYS = new Map([
  ['enabled', USE_STATUS],
  ['disabled', USE_STATUS],
  ['timezone', USE_ZONE],
  ['time_zone', USE_ZONE],
  ['tz', USE_ZONE],
  ['every', 'Write a "cron"'],
  ['arguments', 'Write "args"'],
  ['organization', 'Write "organization_id"'],
]);

/** Reads sidekiq-cron's file: a map of entries by name, or a list. Entries of classes not in `workers` are Ruby's. */
export async function readScheduleFile(file: string, workers: Workers, pillion: Pillion): Promise<Entry[]> {
  const text = await readConfigText(file);
  try {
    return readEntries(parseConfig(file, text), workers, pillion);
  } catch (error) {
    if (!(error instanceof PillionError) || mayName(workers, text)) throw error;
    pillion.logger.warn(`${file} names no worker of this process, and is left to Ruby unread: ${error.message}`);
    return [];
  }
}

function readEntries(root: ConfigValue, workers: Workers, pillion: Pillion): Entry[] {
  const isForeign = (value: ConfigValue, name = '') => isRubys(name, value, workers);
  const named =
    root.kind === 'list' ? root.items().map((item) => [undefined, item] as const) : [...root.entries(isForeign)];
  return named.flatMap(([name, value]) => {
    if (!isForeign(value, name)) return isTemplate(value) ? [] : readEntry(name, value, workers, pillion);
    // Without a class, sidekiq-scheduler takes the entry's name for one.
    const className = peekClass(value) ?? (value.peek('cron') && (name ?? value.peek('name')));
    return className ? rubyEntry(name, className, value) : [];
  });
}

/** Told without reading anything that could fail, so that no entry of Ruby's can stop the start. */
function isRubys(name: string, value: ConfigValue, workers: Workers): boolean {
  if (TRUE.test(value.peek('active_job') ?? '')) return true;
  const className = peekClass(value);
  if (className) return !className.includes('${') && !workers.has(className);
  return !mayName(workers, [name, ...value.peekAll()].join(' '));
}

function peekClass(value: ConfigValue): string | undefined {
  return (value.peek('class') ?? value.peek('klass'))?.trim().replace(/^::/, '') || undefined;
}

/** A variable counts, since Ruby does not read those. */
function mayName(workers: Workers, text: string): boolean {
  return text.includes('${') || [...workers.keys()].some((name) => text.includes(name));
}

/** Nothing in it is checked: it may hold ERB, plain English, or whatever else Ruby reads. */
function rubyEntry(name: string | undefined, className: string, value: ConfigValue): Entry {
  return {
    name: name ?? value.peek('name') ?? className,
    className,
    cron: value.peek('cron') ?? '',
    place: value.place,
    namespace: value.peek('namespace') ?? DEFAULT_NAMESPACE,
    status: value.peek('status') === 'disabled' ? 'disabled' : 'enabled',
    description: value.peek('description'),
    ...(TRUE.test(value.peek('active_job') ?? '') && { isActiveJob: true }),
  };
}

/** A map that is there for its anchor, as in `defaults: &defaults`. */
function isTemplate(value: ConfigValue): boolean {
  const values = value.entries();
  return !values.has('cron') && [...values.keys()].every((key) => KEYS.includes(key) && !key.endsWith('lass'));
}

function readEntry(key: string | undefined, value: ConfigValue, workers: Workers, pillion: Pillion): Entry {
  const values: Values = new Map([...value.entries()].filter(([, field]) => !field.isEmpty));
  const text = (name: string) => values.get(name)?.text().trim() || undefined;
  const unknownKeys = findUnknownKeys(values);
  const className = (text('class') ?? text('klass') ?? value.fail('an entry needs a "class"')).replace(/^::/, '');
  const worker = workers.get(className);
  if (!worker || values.get('active_job')?.boolean()) return rubyEntry(key, className, value);

  for (const name of unknownKeys)
    pillion.logger.warn(`${values.get(name)!.place}: the key "${name}" means nothing to Pillion`);
  return {
    name: key || (text('name') ?? value.fail('an entry in a list needs a "name"')),
    className,
    cron: text('cron') ?? value.fail('an entry needs a "cron"'),
    place: value.place,
    namespace: text('namespace') ?? DEFAULT_NAMESPACE,
    status: readStatus(values.get('status')),
    description: text('description'),
    job: readJob(worker, values, value, pillion),
  };
}

/** Refuses those that look like a mistake, and gives the rest. */
function findUnknownKeys(values: Values): string[] {
  const unknown = [...values.keys()].filter((name) => !KEYS.includes(name));
  for (const name of unknown) {
    const meant = closestName(name, KEYS);
    const remedy = FOREIGN_KEYS.get(name) ?? (meant && `Did you mean "${meant}"?`);
    if (remedy) values.get(name)!.fail(`unknown key. ${remedy}`);
  }
  return unknown;
}

function readStatus(value: ConfigValue | undefined): CronStatus {
  const status = value?.text() ?? 'enabled';
  return status === 'enabled' || status === 'disabled' ? status : value!.fail(`found "${status}". ${USE_STATUS}`);
}

function readJob(worker: WorkerDefinition, values: Values, entry: ConfigValue, { router }: Pillion): EntryJob {
  const options = { queue: values.get('queue')?.text(), retry: values.get('retry')?.toPlain() as boolean | undefined };
  check(entry.place, options, JOB_RULES);
  const organization = values.get('organization_id');
  return {
    worker,
    argsJson: readArguments(values.get('args'), worker),
    queue: options.queue ?? router.routeOf(worker).queue,
    namesQueue: options.queue !== undefined,
    retry: options.retry,
    organizationId: organization && (organization.text().trim() || organization.fail('expected an id')),
    dateAsArgument: values.get('date_as_argument')?.boolean(),
  };
}

/** As in sidekiq-cron: a list is the arguments, text may be JSON, and anything else is the one argument. */
function readArguments(value: ConfigValue | undefined, worker: WorkerDefinition): string {
  if (!value) return '[]';
  const written = value.toPlain();
  const args = typeof written === 'string' ? jsonOrText(written) : written;
  try {
    return encodeArguments(Array.isArray(args) ? args : [args], worker.name);
  } catch (error) {
    if (error instanceof PillionError) value.fail(error.message);
    throw error;
  }
}

function jsonOrText(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}
