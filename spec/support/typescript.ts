import path from 'node:path';
import { startNode } from './processes';
import { checkout, writeFiles } from './project';

/** Runs this checkout's compiler, strictly, over a folder. Gives one text for each error. */
export async function typeErrors(folder: string, compilerOptions: object = {}) {
  const defaults = {
    target: 'es2025',
    module: 'nodenext',
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    types: ['node'],
    typeRoots: [path.join(checkout, 'node_modules/@types')],
  };
  writeFiles(folder, { 'tsconfig.json': { compilerOptions: { ...defaults, ...compilerOptions } } });
  const tsc = startNode({
    args: [path.join(checkout, 'node_modules/typescript/bin/tsc'), '--pretty', 'false'],
    cwd: folder,
  });
  const { code } = await tsc.exited;
  return code === 0 ? [] : tsc.output.trim().split(/\n(?! )/);
}
