import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { PillionError } from '../../errors';
import { addApplicationFlags, addExamples, type ApplicationFlags } from '../flags';
import { loadApplication, withWorkers } from '../load-application';
import { writeFile } from '../write-file';

interface QueuesFlags extends ApplicationFlags {
  dir: string;
  check?: boolean;
  force?: boolean;
}

export function defineGenerate(queues: Command): void {
  const command = addApplicationFlags(
    queues.command('generate').description('write all_queues.yml and sidekiq_queues.yml'),
  )
    .option('--dir <folder>', 'where the files are', 'config')
    .option('--check', 'write nothing, and fail if the files are stale')
    .option('--force', 'replace files that something else wrote')
    .action(generate);
  addExamples(command, {
    'After adding or changing a worker': 'pillion queues generate -r ./workers',
    'In CI': 'pillion queues generate -r ./workers --check',
  });
}

async function generate(flags: QueuesFlags): Promise<void> {
  const { pillion } = withWorkers(await loadApplication(flags));
  const { localRoutes } = await import('../fleet.js');
  const { HEADER, queueFiles } = await import('../../tooling/queue-files.js');
  const stale = Object.entries(queueFiles(localRoutes(pillion)))
    .map(([name, text]) => ({ file: join(flags.dir, name), text, found: contentsOf(join(flags.dir, name)) }))
    .filter(({ text, found }) => found !== text);
  if (stale.length === 0) return console.log('The queue files are up to date');

  if (flags.check) {
    const states = stale.map(({ file, found }) => `${file} is ${found === undefined ? 'missing' : 'stale'}`);
    throw new PillionError(`${states.join(', and ')}. Run this command without --check, and commit the result.`);
  }
  // A Ruby application in the same repository may have a sidekiq_queues.yml of its own.
  const foreign = stale.find(({ found }) => found && !found.includes(HEADER));
  if (foreign && !flags.force) {
    throw new PillionError(`${foreign.file} was not written by this command. Choose another --dir, or pass --force.`);
  }
  for (const { file, text } of stale) writeFile(file, text);
}

/** Without the BOM and the line ends that an editor or a checkout may have added. */
function contentsOf(file: string): string | undefined {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  return new TextDecoder().decode(readFileSync(file)).replaceAll('\r\n', '\n');
}
