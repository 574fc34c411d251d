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
