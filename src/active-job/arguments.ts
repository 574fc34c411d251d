import { PillionError } from '../errors';
import { isPlainObject, type Json } from '../protocol/json';
import { processWide } from '../support/global';

// The keys that Active Job reserves.
export const GLOBAL_ID = '_aj_globalid';
export const SERIALIZER = '_aj_serialized';
export const KEYWORDS = '_aj_ruby2_keywords';
const SYMBOL_KEYS = '_aj_symbol_keys';
const INDIFFERENT_ACCESS = '_aj_hash_with_indifferent_access';

const KINDS_OF_HASH = [KEYWORDS, SYMBOL_KEYS, INDIFFERENT_ACCESS];
const RESERVED = [GLOBAL_ID, SERIALIZER, ...KINDS_OF_HASH];

export const builtInSerializer = (type: string): string => `ActiveJob::Serializers::${type}Serializer`;

/** The serializers whose `value` says all that JavaScript can use. */
const SCALARS = new Set<unknown>(
  ['Symbol', 'String', 'Module', 'BigDecimal', 'Duration', 'Date', 'DateTime', 'Time', 'TimeWithZone'].map(
    builtInSerializer,
  ),
);

/** The objects that may hold a reserved key. Parsed input cannot get in here, and so cannot pose as a record. */
const vouchedFor = processWide('active-job-values', () => new WeakSet<object>());

export function vouchFor<Value extends object>(value: Value): Value {
  vouchedFor.add(value);
  return value;
}

/** Refuses reserved keys in plain data, as Active Job does: Ruby would load whatever record or class they name. */
export function refuseReservedKeys(value: unknown, owner: string, path = 'args'): void {
  if (typeof value !== 'object' || value === null) return;
  if (vouchedFor.has(value) && !(KEYWORDS in value)) return;
  for (const [key, item] of Object.entries(value)) {
    if (RESERVED.includes(key) && !(key === KEYWORDS && vouchedFor.has(value))) {
      throw new PillionError(
        `Cannot enqueue ${owner}: ${path} holds the key ${key}, which Active Job reserves. ` +
          'Make the value with ActiveJob.globalId, keywords or serialized, or pass the data as a string.',
      );
    }
    refuseReservedKeys(item, owner, Array.isArray(value) && path === 'args' ? `args[${key}]` : path);
  }
}

/** Objects become hashes that answer to symbols and strings alike, since JavaScript cannot say which is meant. */
export function serializeArguments(args: readonly Json[]): Json[] {
  return args.map(serialize);
}

function serialize(value: Json | undefined): Json {
  if (Array.isArray(value)) return value.map(serialize);
  if (!isPlainObject(value) || GLOBAL_ID in value || SERIALIZER in value) return value as Json;
  const hash = mapHash(value, serialize);
  return KEYWORDS in value ? { ...hash, [KEYWORDS]: Object.keys(hash) } : { ...hash, [INDIFFERENT_ACCESS]: true };
}

/** Gives plain data. GlobalIDs and what unknown serializers wrote stay as they are, and can be passed on. */
export function deserializeArguments(args: readonly unknown[]): Json[] {
  return args.map(deserialize);
}

function deserialize(value: unknown): Json {
  if (Array.isArray(value)) return value.map(deserialize);
  if (!isPlainObject(value)) return value as Json;
  if (SCALARS.has(value[SERIALIZER])) return value.value as Json;
  if (GLOBAL_ID in value || SERIALIZER in value) return vouchFor(value) as Json;
  return mapHash(value, deserialize);
}

function mapHash<Item>(hash: Record<string, Item>, convert: (item: Item) => Json): Record<string, Json> {
  const entries = Object.entries(hash).filter(([key, item]) => item !== undefined && !KINDS_OF_HASH.includes(key));
  return Object.fromEntries(entries.map(([key, item]) => [key, convert(item)]));
}
