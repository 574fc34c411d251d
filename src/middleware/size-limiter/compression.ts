import { isUtf8 } from 'node:buffer';
import { deflateSync, inflateSync } from 'node:zlib';
import { type Json, parseJson } from '../../protocol/json';
import { InvalidPayloadError, type Payload } from '../../protocol/payload';

const GITLAB_LEVEL = 5;

/** The one argument that stands for all in GitLab's format: their JSON, deflated, in base64. */
export function compressArguments(argsJson: string): string {
  return deflateSync(argsJson, { level: GITLAB_LEVEL }).toString('base64');
}

/** A payload's real arguments, whether it is compressed or not. It stops inflating at `maxBytes`. */
export function decompressArguments(payload: Payload, maxBytes: number): Json[] {
  return payload.compressed === true ? unpack(payload, maxBytes, parseJson).args : payload.args;
}

/** The JSON of a compressed payload's arguments, byte for byte. */
export function decompressArgumentsJson(payload: Payload, maxBytes: number): string {
  return unpack(payload, maxBytes, JSON.parse).json;
}

function unpack({ args }: Payload, maxBytes: number, parse: (json: string) => Json) {
  try {
    const [packed, ...others] = args;
    if (typeof packed === 'string' && others.length === 0) {
      const bytes = inflateSync(Buffer.from(packed, 'base64'), { maxOutputLength: maxBytes });
      const json = bytes.toString();
      const unpacked = isUtf8(bytes) && parse(json);
      if (Array.isArray(unpacked)) return { args: unpacked, json };
    }
  } catch (error) {
    // Any other error is replaced by the one below, because a parser's message quotes the arguments.
    if ((error as { code?: string }).code === 'ERR_BUFFER_TOO_LARGE') {
      throw new InvalidPayloadError(
        `The compressed arguments hold more than ${maxBytes} bytes. Raise maxArgumentBytes, and retry the job.`,
      );
    }
  }
  throw new InvalidPayloadError('The job is marked as compressed, but its args are not one deflated JSON array.');
}
