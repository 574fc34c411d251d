import { describeError, PillionError, show } from '../errors';
import { isPlainObject, MAX_NESTING } from '../protocol/json';
import * as is from '../settings/rules';
import { processWide } from '../support/global';
import { compileSchema, type Validator } from './schema';

/** What `@event` takes. */
export interface EventOptions {
  /** The class name on the wire, as Ruby spells it. */
  name: string;
  /** A JSON Schema, draft-07, for the data. */
  schema: object;
}

/** A class that extends `ApplicationEvent`. */
export type EventClass<Event extends ApplicationEvent = ApplicationEvent> = new (data: never) => Event;

/** Data that an event's schema refuses, or an event that this process does not know. */
export class InvalidEventError extends PillionError {
  override name = 'InvalidEventError';
}

const RULES: is.Rules<EventOptions> = {
  name: is.required(is.text),
  schema: is.required(is.rule('a JSON Schema', isPlainObject)),
};

// In a job, the data of a grouped event lies within the payload, its args and the group.
export const DATA_DEPTH = 4;

const declared = processWide('events', () => ({
  byClass: new WeakMap<object, { name: string; validate: Validator }>(),
  byName: new Map<string, EventClass>(),
}));

/** The base class of events. One that exists is valid: its data is a frozen copy that the schema has accepted. */
export abstract class ApplicationEvent<Data extends object = object> {
  readonly name: string;
  readonly data: Readonly<Data>;

  constructor(data: Data) {
    const { name, validate } = declarationOf(new.target);
    // A list could not be told from a group on the wire. To the schema, a bigint is an integer like any other.
    const problem = isPlainObject(data) ? validate(frozenCopy(name, data, Number)) : 'data must be a plain object';
    if (problem) throw new InvalidEventError(`${name} is invalid: ${problem}. Correct the data or the event's schema.`);
    this.name = name;
    this.data = frozenCopy(name, data, BigInt) as Data;
  }
}

/** Declares a class as an event. Plain JavaScript calls it as `event({ ... })(TheClass)`. */
export function event(options: EventOptions): <Class extends EventClass>(target: Class, context?: unknown) => Class {
  if (typeof options === 'function') throw new PillionError('@event needs options. Write @event({ name, schema }).');
  return (eventClass) => {
    const place = `@event on ${eventClass?.name || 'an anonymous class'}`;
    is.check(place, options, RULES);
    if (!(eventClass?.prototype instanceof ApplicationEvent)) {
      throw new PillionError(`${place}: an event's class must extend ApplicationEvent.`);
    }
    try {
      declared.byClass.set(eventClass, { name: options.name, validate: compileSchema(options.schema) });
    } catch (error) {
      throw new PillionError(
        `${place}: the schema is not usable JSON Schema draft-07: ${describeError(error).message}.`,
      );
    }
    declared.byName.set(options.name, eventClass);
    return eventClass;
  };
}

export function declarationOf(eventClass: object): { name: string; validate: Validator } {
  const declaration = declared.byClass.get(eventClass);
  if (declaration) return declaration;
  throw new PillionError(`${show(eventClass)} is not an event class. Declare it with @event({ name, schema }).`);
}

export function eventClassNamed(name: string): EventClass {
  const eventClass = declared.byName.get(name);
  if (eventClass) return eventClass;
  throw new InvalidEventError(
    `No event is named ${show(name)} in this process. Load the file that declares it: importing its type is not enough.`,
  );
}

export function requireEvent(value: unknown, place: string): void {
  if (typeof value === 'object' && value !== null && declared.byClass.has(value.constructor)) return;
  throw new PillionError(`${place} takes events, as made by new ProjectCreatedEvent({ ... }), not ${show(value)}.`);
}

function frozenCopy(name: string, data: object, bigint: (value: bigint) => unknown): unknown {
  const copy = (value: unknown, depth: number): unknown => {
    if (typeof value === 'bigint') return bigint(value);
    if (!Array.isArray(value) && !isPlainObject(value)) return value;
    if (depth > MAX_NESTING) {
      throw new InvalidEventError(
        `${name} is invalid: its data contains itself, or nests too deep for Ruby. Pass ids.`,
      );
    }
    if (Array.isArray(value)) return Object.freeze(value.map((item) => copy(item, depth + 1)));
    const present = Object.entries(value).filter(([, item]) => item !== undefined);
    return Object.freeze(Object.fromEntries(present.map(([key, item]) => [key, copy(item, depth + 1)])));
  };
  return copy(data, DATA_DEPTH);
}
