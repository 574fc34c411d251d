import { jobClassOf, unwrapArgumentsJson } from '../../active-job/wrapper';
import { decompressArgumentsJson } from '../../middleware/size-limiter/compression';
import { InvalidPayloadError, type Payload } from '../../protocol/payload';
import type { Entry } from './entry';

/** The JSON of a job's arguments, byte for byte, and inflated where they can be. Nothing if they cannot be read. */
export function argumentsJson(entry: Entry, maxBytes: number): string | undefined {
  if (entry.problem) return undefined;
  try {
    if (entry.fields.compressed === true) return decompressArgumentsJson(entry.fields as Payload, maxBytes);
  } catch (error) {
    if (!(error instanceof InvalidPayloadError)) throw error;
  }
  return entry.exactText('args');
}

/** The same for a person to read: an Active Job's own arguments, without the wrapper's data around them. */
export function ownArgumentsJson(entry: Entry, maxBytes: number): string | undefined {
  const [json, payload] = [argumentsJson(entry, maxBytes), entry.fields as Payload];
  try {
    return json && jobClassOf(payload) !== payload.class ? unwrapArgumentsJson(payload, json) : json;
  } catch (error) {
    if (error instanceof InvalidPayloadError) return json;
    throw error;
  }
}
