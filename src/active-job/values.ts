import { types } from 'node:util';
import { PillionError, show } from '../errors';
import { isPlainObject, type JsonObject } from '../protocol/json';
import * as is from '../settings/rules';
import { builtInSerializer, GLOBAL_ID, KEYWORDS, SERIALIZER, vouchFor } from './arguments';

/** A reference to a record, which Ruby loads before `perform`. Read one with `parseGlobalId`. */
export type GlobalId = { readonly _aj_globalid: string };

export type Keywords<Named extends object> = Named & { readonly _aj_ruby2_keywords: string[] };

/** A Ruby object, as one of Active Job's serializers writes it. */
export type Serialized = { readonly _aj_serialized: string };

type Key = string | number | bigint;

export interface GlobalIdParts<Id = string> {
  /** Ruby's `GlobalID.app`. */
  app: string;
  model: string;
  /** A composite primary key is a list. */
  id: Id | Id[];
  params?: Record<string, string>;
}

const matching = (expected: string, pattern: RegExp) =>
  is.rule(expected, (value) => typeof value === 'string' && pattern.test(value));
const key = is.rule(
  'an integer or a non-empty string',
  (value) => Number.isSafeInteger(value) || typeof value === 'bigint' || is.text.accepts(value),
);

const PART_RULES: is.Rules<GlobalIdParts<Key>> = {
  app: is.required(matching('a name of letters, digits, - and _', /^[\w.-]+$/)),
  model: is.required(matching('the name of a Ruby class', /^[A-Z]\w*(::[A-Z]\w*)*$/)),
  id: is.required(
    is.either(
      key,
      is.rule('a list of those', (value) => Array.isArray(value) && value.length > 0 && value.every(key.accepts)),
    ),
  ),
  params: is.anyObject,
};

const GID = /^gid:\/\/([^/?]+)\/([^/?]+)\/([^?]+)(?:\?(.*))?$/;

export function globalId(parts: GlobalIdParts<Key>): GlobalId {
  is.check('ActiveJob.globalId', parts, PART_RULES);
  const path = [parts.id].flat().map((part) => encodeURIComponent(String(part).toWellFormed()));
  const query = new URLSearchParams(parts.params).toString();
  return vouchFor({ [GLOBAL_ID]: `gid://${parts.app}/${parts.model}/${path.join('/')}${query && `?${query}`}` });
}

/** Takes a job's argument, or a `gid://` string. Ids are given as text, so that none loses digits. */
export function parseGlobalId(reference: GlobalId | string): GlobalIdParts {
  const uri: unknown = isPlainObject(reference) ? reference[GLOBAL_ID] : reference;
  const [, app, model, path, query] = (typeof uri === 'string' && GID.exec(uri)) || [];
  if (!app || !model || !path) {
    // The value is not shown: it is likely an argument, and this message is logged.
    throw new PillionError(`parseGlobalId needs a GlobalID such as gid://app/User/1, and this ${typeof uri} is none.`);
  }
  const ids = path.split('/').map((part) => decodeURIComponent(part.replaceAll('+', ' ')));
  const parts = { app, model, id: ids.length > 1 ? ids : ids[0]! };
  return query ? { ...parts, params: Object.fromEntries(new URLSearchParams(query)) } : parts;
}

/** Ruby's keyword arguments. They go last. */
export function keywords<Named extends object>(named: Named): Keywords<Named> {
  if (!isPlainObject(named)) throw new PillionError(`ActiveJob.keywords needs a plain object, not ${show(named)}.`);
  return vouchFor({ ...named, [KEYWORDS]: Object.keys(named) });
}

/** An object for the Ruby serializer of this name to rebuild from `fields`. */
export function serialized(serializer: string, fields: JsonObject): Serialized {
  is.check('ActiveJob.serialized', { serializer }, { serializer: PART_RULES.model });
  return vouchFor({ ...fields, [SERIALIZER]: serializer });
}

export function symbol(name: string): Serialized {
  is.check('ActiveJob.symbol', { name }, { name: is.required(is.text) });
  return serialized(builtInSerializer('Symbol'), { value: name });
}

/** A Ruby `Time`, in UTC. */
export function time(date: Date): Serialized {
  if (!types.isDate(date) || Number.isNaN(date.getTime())) {
    throw new PillionError(`ActiveJob.time needs a valid Date, not ${show(date)}.`);
  }
  return serialized(builtInSerializer('Time'), { value: date.toISOString() });
}
