import { endOfString, type JsonObject, MAX_NESTING, stringifyJson } from './json';
import { InvalidPayloadError } from './payload';

const STRUCTURE = /["{}[\],]/g;
const SURROGATE_ESCAPE = /\\ud[89a-f]/i;

/**
 * Sets top-level fields in a payload's JSON text; `undefined` removes one. Every other field keeps its bytes, so
 * 64-bit ids, `1.0` and the order of keys survive. Throws if Ruby could not parse the result.
 */
export function editPayload(json: string, changes: JsonObject): string {
  const fields = splitFields(json);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) fields.delete(name);
    else fields.set(name, `${JSON.stringify(name)}:${stringifyJson(value)}`);
  }
  return `{${[...fields.values()].join(',')}}`;
}

/** Sets a top-level field to JSON text, which is kept byte for byte. Throws if Ruby could not parse the result. */
export function withFieldJson(json: string, name: string, valueJson: string): string {
  const fields = splitFields(json).set(name, `${JSON.stringify(name)}:${valueJson}`);
  return editPayload(`{${[...fields.values()].join(',')}}`, {});
}

/** Gives a top-level field another name. Its value is kept byte for byte. */
export function renameField(json: string, name: string, newName: string): string {
  return withFieldJson(editPayload(json, { [name]: undefined }), newName, fieldJson(json, name)!);
}

/** A top-level field's value as it was written. Throws if Ruby could not parse the payload. */
export function fieldJson(json: string, name: string): string | undefined {
  const field = splitFields(json).get(name);
  return field?.slice(field.indexOf(':', endOfString(field, 0)) + 1).trim();
}

/** Each top-level field's name, with its text from the opening quote to the end of its value. */
function splitFields(json: string): Map<string, string> {
  const fields = new Map<string, string>();
  const mayHoldSurrogates = SURROGATE_ESCAPE.test(json);
  let depth = 0;
  let field: { name: string; start: number } | undefined;
  STRUCTURE.lastIndex = 0;
  while (STRUCTURE.test(json)) {
    const at = STRUCTURE.lastIndex - 1;
    const token = json[at];
    if (token === '"') {
      const end = (STRUCTURE.lastIndex = endOfString(json, at));
      if (field && !mayHoldSurrogates) continue;
      const text = JSON.parse(json.slice(at, end)) as string;
      if (!text.isWellFormed()) throw new InvalidPayloadError('The entry holds half of a surrogate pair');
      field ??= { name: text, start: at };
    } else if (token === '{' || token === '[') {
      if (++depth > MAX_NESTING) throw new InvalidPayloadError(`The entry nests more than ${MAX_NESTING} levels deep`);
    } else {
      if (depth === 1 && field) {
        fields.set(field.name, json.slice(field.start, at));
        field = undefined;
      }
      if (token !== ',') depth--;
    }
  }
  return fields;
}
