import { type Command, InvalidArgumentError } from 'commander';
import type { QueueOption } from '../../settings/options';
import { addApplicationFlags, addExamples, repeated } from '../flags';
import { parseQueueEntry } from '../queue-entry';
import { serve } from '../serve';
import { addServerFlags, type ServerFlags } from '../server-flags';
import { Signals } from '../signals';

/** The default command. Its file is loaded for every command, so it imports nothing heavy until it runs. */
export function defineRun(command: Command): void {
  addApplicationFlags(command)
    .description('Runs jobs from Redis, which REDIS_URL names.')
    .option('-q, --queue <name[,weight]>', "serve a queue; repeatable (default: the workers' queues)", repeated(queue));
  addServerFlags(command).option('--watch', 'restart when a source or config file changes').action(run);
  addExamples(command, {
    'Serve the queues of the workers in a folder': 'pillion -r ./workers',
    'Check "critical" twice as often as "low", with 30 jobs at once':
      'pillion -r ./workers.ts -q critical,2 -q low -c 30',
    'Use the production section of a config file': 'pillion -r ./dist/workers -C config/pillion.yml -e production',
    'Restart on every change, in development': 'pillion -r ./workers --watch',
  });
}

async function run({ watch, ...flags }: ServerFlags & { watch?: boolean }): Promise<void> {
  const signals = new Signals();
  if (!watch) return serve(flags, signals);

  const { defaultInstance } = await import('../../default-instance.js');
  const { Watcher } = await import('../supervision/watcher.js');
  const watcher = new Watcher(flags, defaultInstance().logger);
  signals.forwardTo(watcher, defaultInstance());
  await watcher.runUntil(signals.stopRequested);
}

function queue(text: string): QueueOption {
  return parseQueueEntry(text, (why) => {
    throw new InvalidArgumentError(why);
  });
}
