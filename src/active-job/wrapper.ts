import { editPayload, fieldJson, withFieldJson } from '../protocol/edit-payload';
import { isPlainObject, parseJson, stringifyJson } from '../protocol/json';
import { decodePayload, InvalidPayloadError, type Payload } from '../protocol/payload';
import { deserializeArguments } from './arguments';

/** The class that runs Active Jobs in Sidekiq 6.5 and 7. Sidekiq 8 keeps it as an alias, so all can read it. */
export const WRAPPER = 'ActiveJob::QueueAdapters::SidekiqAdapter::JobWrapper';
const WRAPPER_SINCE_8 = 'Sidekiq::ActiveJob::Wrapper';

/** The class whose code runs a job: for an Active Job, the one inside the wrapper. */
export function jobClassOf({ class: name, wrapped }: { class: string; wrapped?: unknown }): string {
  return typeof wrapped === 'string' && (name === WRAPPER || name === WRAPPER_SINCE_8) ? wrapped : name;
}

/** Gives a decoded Active Job its own class and arguments. The rest of its data goes under `active_job`. */
export function unwrap(payload: Payload): void {
  const name = jobClassOf(payload);
  if (name === payload.class) return;
  const [data] = payload.args;
  payload.class = name;
  // Until they are read there are none, so that `loggableArguments` cannot let the wrapper's data into a log.
  payload.args = [];
  if (!isPlainObject(data) || !Array.isArray(data.arguments)) {
    throw new InvalidPayloadError(`The job wraps ${name}, but its first argument has no "arguments" array.`);
  }
  const { arguments: args, ...details } = data;
  payload.args = deserializeArguments(args);
  payload.active_job = details;
}

/** The JSON of the arguments that `perform` gets, from that of the wrapper's. Throws if there are none. */
export function unwrapArgumentsJson(payload: Payload, argsJson: string): string {
  // This refuses nesting that is too deep to walk.
  const unwrapped = parseJson(withFieldJson('{}', 'args', argsJson)) as Payload;
  unwrap(Object.assign(unwrapped, { class: payload.class, wrapped: payload.wrapped }));
  return stringifyJson(unwrapped.args);
}

/** Active Job's `retry_on` enqueues to the queue that the job's data names, so that has to move with the job. */
export function withQueueName(json: string, queue: string): string {
  const payload = decodePayload(json);
  if (jobClassOf(payload) === payload.class || payload.args.length !== 1 || !isPlainObject(payload.args[0]))
    return json;
  const data = fieldJson(json, 'args')!.slice(1, -1);
  return withFieldJson(json, 'args', `[${editPayload(data, { queue_name: queue })}]`);
}
