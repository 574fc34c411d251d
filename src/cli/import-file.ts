import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { PillionError } from '../errors';

let typeScriptEnabled: Promise<void> | undefined;

/** Loads a file of the application. The TypeScript loader is slow to start, so compiled applications never load it. */
export async function importFile(file: string): Promise<void> {
  if (/\.[cm]?ts$/.test(file)) await (typeScriptEnabled ??= enableTypeScript());
  await import(pathToFileURL(file).href);
}

/** Loads a file, or a package as the application would find it from the working directory. */
export async function importModule(name: string): Promise<void> {
  if (existsSync(name) && statSync(name).isFile()) return importFile(path.resolve(name));
  await importFile(resolvePackage(name));
}

function resolvePackage(name: string): string {
  try {
    return createRequire(path.resolve('package.json')).resolve(name);
  } catch {
    throw new PillionError(`Cannot --import ${name}: no such file or installed package`);
  }
}

/** Both hooks, and not `tsImport`, which would load a second copy of Pillion for the workers to register in. */
async function enableTypeScript(): Promise<void> {
  const [esm, commonJs] = await Promise.all([import('tsx/esm/api'), import('tsx/cjs/api')]);
  esm.register();
  commonJs.register();
}
