import { createReadStream, readFileSync, statSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { PillionError } from '../errors';
import { ConfigValue } from './config-value';
import { maskTags } from './tags';
import { parseTree } from './tree';

const MAX_BYTES = 1024 * 1024;

/** Reads a YAML file as Sidekiq's users write it. */
export async function readConfigFile(file: string, env = process.env): Promise<ConfigValue> {
  return parseConfig(file, await readConfigText(file), env);
}

export async function readConfigText(file: string): Promise<string> {
  // A stream that stops one byte past the limit bounds pipes as well as files.
  const bytes = await buffer(createReadStream(file, { end: MAX_BYTES })).catch((error: unknown) =>
    refuseUnreadable(file, error),
  );
  checkSize(file, bytes.length);
  return decode(file, bytes);
}

/** For callers that cannot wait, such as the first enqueue. */
export function readConfigFileSync(file: string): ConfigValue {
  let bytes: Buffer;
  try {
    checkSize(file, statSync(file).size);
    bytes = readFileSync(file);
  } catch (error) {
    refuseUnreadable(file, error);
  }
  return parseConfig(file, decode(file, bytes));
}

/** `file` names the source in errors. */
export function parseConfig(file: string, source: string, env = process.env): ConfigValue {
  const masked = maskTags(source.replace(/\r\n?/g, '\n'));
  return new ConfigValue(parseTree(file, masked), { file, tags: masked.tags, env });
}

function checkSize(file: string, bytes: number): void {
  if (bytes > MAX_BYTES) throw new PillionError(`${file} is larger than 1 MiB, the limit for a config file`);
}

function refuseUnreadable(file: string, error: unknown): never {
  if (error instanceof PillionError) throw error;
  const { code, message } = error as NodeJS.ErrnoException;
  throw new PillionError(`Cannot read ${file}: ${code === 'ENOENT' ? 'no such file' : message}`);
}

function decode(file: string, bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new PillionError(`${file} is not UTF-8 text. Save it as UTF-8`);
  }
}
