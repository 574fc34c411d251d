import { PillionError, show } from '../errors';
import type { Context } from './context';

export type Query = Record<string, string | number | readonly string[] | undefined>;

export function entriesOf(query: Query): [string, string][] {
  return Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((each): [string, string] => [name, String(each)]),
  );
}

/** The relative address of a page. */
export function link(page: string, query: Query = {}): string {
  const search = new URLSearchParams(entriesOf(query)).toString();
  return `./${page}${search && `?${search}`}`;
}

/** The page being shown, with some of its parameters changed. */
export function here(c: Context, changes: Query): string {
  return link(c.req.path.slice(1), { ...c.req.query(), ...changes });
}

export function required(c: Context, name: string): string {
  const value = c.req.query(name);
  if (!value) throw new PillionError(`The address lacks "${name}". Go back, and use the page's own links.`);
  return value;
}

/** The key of `choices` that a parameter names. */
export function chosen<Key extends string>(
  c: Context,
  name: string,
  choices: Record<Key, unknown>,
  fallback?: NoInfer<Key>,
): Key {
  const value = c.req.query(name) ?? fallback;
  if (value !== undefined && Object.hasOwn(choices, value)) return value as Key;
  throw new PillionError(`"${name}" must be one of ${Object.keys(choices).join(', ')}, not ${show(value)}.`);
}

export function pageNumber(c: Context): number {
  const page = c.req.query('page') ?? '1';
  if (!/^[1-9]\d{0,9}$/.test(page)) throw new PillionError(`"page" must be a whole number from 1, not ${show(page)}.`);
  return Number(page);
}
