import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { PillionError } from '../../errors';
import { workerFiles } from '../../tooling/worker-template';
import { URGENCIES, type Urgency } from '../../worker/options';
import { addExamples } from '../flags';
import { writeFile } from '../write-file';

interface GenerateFlags {
  dir: string;
  featureCategory?: string;
  urgency: Urgency;
  force?: boolean;
}

export function define(command: Command): void {
  command
    .command('worker <name>')
    .description('write a worker named Area::Verb, and its spec')
    .option('--dir <folder>', 'the folder of workers', 'workers')
    .option('--feature-category <name>', 'its feature category (default: the area)')
    .addOption(new Option('--urgency <level>', 'its urgency').choices(URGENCIES).default('low'))
    .option('--force', 'replace files that exist')
    .action(generateWorker);
  addExamples(command, { 'Write workers/projects/cleanup-worker.ts': 'pillion generate worker Projects::Cleanup' });
}

function generateWorker(name: string, { dir, force, ...metadata }: GenerateFlags): void {
  const files = Object.entries(workerFiles({ name, ...metadata, isModule: isModuleProject() }));
  const taken = files.map(([path]) => join(dir, path)).find((file) => existsSync(file));
  if (taken && !force) throw new PillionError(`${taken} exists. Choose another name, or pass --force.`);
  for (const [path, text] of files) writeFile(join(dir, path), text);
}

function isModuleProject(): boolean {
  return existsSync('package.json') && /"type"\s*:\s*"module"/.test(readFileSync('package.json', 'utf8'));
}
