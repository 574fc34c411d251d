import { PillionError, show } from '../errors';
import { isPlainObject, type JsonObject } from '../protocol/json';

export const CORRELATION_ID = 'correlation_id';
export const ORGANIZATION_ID = 'meta.organization_id';
export const CALLER_ID = 'meta.caller_id';
export const ROOT_CALLER_ID = 'meta.root_caller_id';
export const FEATURE_CATEGORY = 'meta.feature_category';
export const META_PREFIX = 'meta.';

export type ContextValue = string | number | bigint | boolean;
/** `7`, `7n` and `'7'` are one organization. */
export type OrganizationId = number | bigint | string;

/** A context under the names that payloads and logs use. */
export type ContextFields = Readonly<Record<string, ContextValue>>;

/** What `withContext` takes. `null` removes an inherited value, and `undefined` leaves it. */
export interface ContextValues {
  organizationId?: OrganizationId | null;
  correlationId?: string | null;
  /** What is running, such as a route. The first one also becomes the root caller. */
  callerId?: string | null;
  featureCategory?: string | null;
  user?: string | null;
  userId?: number | bigint | string | null;
  /** The application's own: `projectId` travels as `meta.project_id`. */
  [name: string]: ContextValue | null | undefined;
}

// The context is copied into every job and every log line.
const MAX_TEXT_LENGTH = 4096;
const VALID_NAME = /^[A-Za-z][\w.-]{0,99}$/;
const IRREGULAR_FIELDS = new Map([
  ['correlation_id', CORRELATION_ID],
  ['user_id', 'meta.gl_user_id'],
]);

/** The payload field for a name such as `projectId`, `project_id` or `meta.project_id`. */
export function fieldFor(name: string): string {
  if (name.startsWith(META_PREFIX)) return name;
  const underscored = name.replaceAll(/(?<=[a-z\d])[A-Z]/g, '_$&').toLowerCase();
  return IRREGULAR_FIELDS.get(underscored) ?? META_PREFIX + underscored;
}

export function isOrganizationId(value: unknown): value is OrganizationId {
  return typeof value === 'string' ? value !== '' : typeof value === 'bigint' || Number.isSafeInteger(value);
}

/** Copies a payload's context onto `target`. What could not be written to a child job is left out. */
export function copyContext<T extends Record<string, unknown>>(payload: JsonObject, target: T): T {
  for (const name in payload) {
    if (name !== CORRELATION_ID && !name.startsWith(META_PREFIX)) continue;
    const value = payload[name];
    if (isContextValue(value) && name.isWellFormed()) (target as Record<string, unknown>)[name] = value;
  }
  return target;
}

/** `inherited` with the values that an application gave. */
export function withValues(inherited: ContextFields | undefined, values: ContextValues): Record<string, ContextValue> {
  if (!isPlainObject(values)) {
    throw new PillionError(`withContext needs an object first, such as { organizationId: 7 }, not ${show(values)}.`);
  }
  const fields = { ...inherited };
  for (const [name, value] of Object.entries(values)) {
    if (!VALID_NAME.test(name)) {
      throw new PillionError(`withContext: ${show(name)} cannot name a field. Use a name such as 'projectId'.`);
    }
    const field = fieldFor(name);
    if (value === null) delete fields[field];
    else if (value !== undefined) fields[field] = checked(name, field, value);
  }
  return fields;
}

function checked(name: string, field: string, given: unknown): ContextValue {
  const value = typeof given === 'string' ? given.toWellFormed() : given;
  const refuse = (expected: string) =>
    new PillionError(`withContext: ${name} must be ${expected}, not ${show(given)}.`);
  if (field === ORGANIZATION_ID && !isOrganizationId(value)) throw refuse('an integer or a non-empty string');
  if (field === CORRELATION_ID && typeof value !== 'string') throw refuse('a string');
  if (!isContextValue(value))
    throw refuse(`a number, bigint, boolean or string of up to ${MAX_TEXT_LENGTH} characters`);
  return value;
}

function isContextValue(value: unknown): value is ContextValue {
  if (typeof value === 'string') return value.length <= MAX_TEXT_LENGTH && value.isWellFormed();
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return typeof value === 'bigint' || typeof value === 'boolean';
}
