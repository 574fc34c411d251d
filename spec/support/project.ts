import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '../../bin/setup/janitor';
import { onCleanup } from './cleanup';

export const checkout = path.join(__dirname, '..', '..');

/** Contents by relative path. An object is written as JSON. */
export type Files = Record<string, string | Uint8Array | object>;

export function writeFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const isRaw = typeof content === 'string' || ArrayBuffer.isView(content);
    fs.writeFileSync(file, isRaw ? (content as string | Uint8Array) : JSON.stringify(content));
  }
}

/** The path of a new folder that holds `files`, removed after the test. */
export function tempFolder(files: Files = {}) {
  const folder = temporaryFolder('project');
  onCleanup(() => folder.remove());
  writeFiles(folder.path, files);
  return folder.path;
}

/** A `tempFolder` in which `pillion` is this checkout. */
export function tempProject(files: Files = {}) {
  const folder = tempFolder(files);
  fs.mkdirSync(path.join(folder, 'node_modules'), { recursive: true });
  fs.symlinkSync(checkout, path.join(folder, 'node_modules', 'pillion'));
  return folder;
}
