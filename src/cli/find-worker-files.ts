import { readdirSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { PillionError } from '../errors';

const SOURCE = /\.[cm]?[jt]s$/;
const SPEC_OR_DECLARATION = /\.(?:spec|test|d)\.[cm]?[jt]s$/;
const IGNORED_NAME = /^(?:\..*|node_modules|__tests__|__mocks__)$/;

/** The files that `-r` names, each once, by real path: in the order given, and a folder's in the order of their names. */
export function findWorkerFiles(paths: string[]): string[] {
  try {
    return [...new Set(paths.flatMap(filesAt))];
  } catch (error) {
    const { code, message, path: missing } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    throw new PillionError(`Cannot load workers: ${code === 'ENOENT' ? `${missing} does not exist` : message}`);
  }
}

function filesAt(given: string): string[] {
  if (!statSync(given).isDirectory()) {
    if (SOURCE.test(given)) return [realpathSync(given)];
    throw new PillionError(`Cannot load ${given}: workers are .ts, .js, .mts, .mjs, .cts or .cjs files`);
  }
  const files = filesUnder(given, new Set());
  if (files.length === 0) throw new PillionError(`Found no .ts or .js files to load in ${given}`);
  return files;
}

function filesUnder(folder: string, visited: Set<string>): string[] {
  // Symbolic links are followed, and may lead in a circle.
  const real = realpathSync(folder);
  if (visited.has(real)) return [];
  visited.add(real);

  const names = new Set(readdirSync(folder).toSorted());
  return [...names].flatMap((name) => {
    if (IGNORED_NAME.test(name)) return [];
    const entry = path.join(folder, name);
    if (statSync(entry, { throwIfNoEntry: false })?.isDirectory()) return filesUnder(entry, visited);
    const compiledInPlace = name.endsWith('js') && names.has(name.replace(/js$/, 'ts'));
    return SOURCE.test(name) && !SPEC_OR_DECLARATION.test(name) && !compiledInPlace ? [realpathSync(entry)] : [];
  });
}
