import { hash } from 'node:crypto';
import { type Json, parseJson, stringifyJson } from '../../protocol/json';

/** The payload field that names a job's cookie. */
export const IDEMPOTENCY_KEY = 'idempotency_key';

// cookies.lua has the same.
export const COOKIE_PREFIX = 'pillion:duplicate:';

/** The Redis key that all duplicates of a job share. */
export function cookieKey(className: string, organizationId: string | undefined, argsJson: string): string {
  const args = argsJson.includes('{') ? withSortedKeys(parseJson(argsJson)) : argsJson;
  return COOKIE_PREFIX + hash('sha256', JSON.stringify([className, organizationId]) + args, 'base64url');
}

/** GitLab's Ruby writes keys of its own into the same field. Those are not ours to touch. */
export function isCookieKey(field: Json | undefined): field is string {
  return typeof field === 'string' && field.startsWith(COOKIE_PREFIX);
}

function withSortedKeys(value: Json | undefined): string {
  if (typeof value !== 'object' || value === null) return stringifyJson(value);
  if (Array.isArray(value)) return `[${value.map(withSortedKeys).join(',')}]`;
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${JSON.stringify(name)}:${withSortedKeys(value[name])}`).join(',')}}`;
}
