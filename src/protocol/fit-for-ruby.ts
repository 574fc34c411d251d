// Sidekiq takes the types of its own fields on trust. One job with `"tags": "x"` breaks the page that lists it, and
// Ruby's poller, which removes a job before it validates it, destroys it.
import { renameField } from './edit-payload';
import { isBigint, isPlainObject, type Json, type JsonObject, numbersIn } from './json';
import { decodeBacktrace, InvalidPayloadError, type Payload } from './payload';
import { readTimestamp } from './timestamps';

interface Rule {
  expected: string;
  accepts(value: Json, payload: JsonObject): boolean;
}

const TIME: Rule = { expected: 'a time in epoch seconds', accepts: (value) => readTimestamp(value) !== undefined };

const RULES = Object.entries<Rule>({
  created_at: TIME,
  enqueued_at: TIME,
  failed_at: TIME,
  retried_at: TIME,
  at: TIME,
  tags: { expected: 'an array', accepts: Array.isArray },
  bid: { expected: 'a string', accepts: (value) => typeof value === 'string' },
  retry_count: { expected: 'an integer', accepts: Number.isInteger },
  retry_for: { expected: 'at most 1e9 seconds', accepts: (value) => typeof value === 'number' && value <= 1e9 },
  error_backtrace: { expected: 'a deflated JSON array, in base64', accepts: isBacktrace },
  encrypt: { expected: 'left out when there are no arguments', accepts: (_, { args }) => (args as Json[]).length > 0 },
});

const ACTIVE_JOB_WRAPPERS = ['ActiveJob::QueueAdapters::SidekiqAdapter::JobWrapper', 'Sidekiq::ActiveJob::Wrapper'];
const MAIL_JOB = 'ActionMailer::MailDeliveryJob';
const MAIL_JOBS: unknown[] = [MAIL_JOB, 'ActionMailer::DeliveryJob'];

/** The fields that Sidekiq would stumble over. */
export function unfitFields(payload: JsonObject): { name: string; expected: string }[] {
  return RULES.filter(([name, rule]) => {
    const value = payload[name];
    const isAbsent = name === 'at' ? value === undefined : isFalsyInRuby(value);
    return !isAbsent && !rule.accepts(value!, payload);
  }).map(([name, { expected }]) => ({ name, expected }));
}

/**
 * A job's JSON as it may stand in `retry`, `schedule` or `dead`: an unfit field keeps its value under the name
 * `pillion_invalid_<name>`. Throws where the trouble is in the arguments, which are never changed.
 */
export function fitForRuby(json: string): string {
  if (holdsInfinity(json)) throw new InvalidPayloadError('The entry holds a number that is too large for a float');
  const payload = JSON.parse(json) as Payload;
  if (ACTIVE_JOB_WRAPPERS.includes(payload.class) && !isActiveJob(payload)) {
    throw new InvalidPayloadError("The entry has Active Job's class, and not its arguments");
  }
  return unfitFields(payload).reduce((fitted, { name }) => renameField(fitted, name, `pillion_invalid_${name}`), json);
}

/** Ruby reads `1e999` as Infinity, which it then refuses to write. */
function holdsInfinity(json: string): boolean {
  return numbersIn(json).some(([number]) => !Number.isFinite(+number) && !isBigint(number));
}

function isBacktrace(value: Json): boolean {
  try {
    return typeof value === 'string' && Array.isArray(decodeBacktrace(value));
  } catch {
    return false;
  }
}

function isActiveJob({ wrapped, args: [data] }: Payload): boolean {
  if (isFalsyInRuby(wrapped)) return !MAIL_JOBS.includes(data);
  if (!isPlainObject(data) || !Array.isArray(data.arguments)) return false;
  return wrapped !== MAIL_JOB || isPlainObject(data.arguments[3]);
}

function isFalsyInRuby(value: Json | undefined): boolean {
  return value === undefined || value === null || value === false;
}
