import { type Command, InvalidArgumentError } from 'commander';
import { PillionError } from '../../errors';
import type { Options, QueueOption } from '../../settings/options';
import { finishesWithin, ignore } from '../../support/promises';
import {
  addApplicationFlags,
  addExamples,
  type ApplicationFlags,
  port,
  positiveInteger,
  repeated,
  seconds,
} from '../flags';
import { loadApplication } from '../load-application';
import { parseQueueEntry } from '../queue-entry';
import { Signals } from '../signals';

export interface RunFlags extends ApplicationFlags {
  queue?: QueueOption[];
  concurrency?: number;
  timeout?: number;
  tag?: string;
  shareQueue?: boolean;
  metricsPort?: number;
  metricsHost?: string;
  scheduler: boolean;
  cron: boolean;
  jobLogs: boolean;
}

/** The default command. Its file is loaded for every command, so it imports nothing heavy until it runs. */
export function defineRun(command: Command): void {
  addApplicationFlags(command)
    .description('Runs jobs from Redis, which REDIS_URL names.')
    .option('-q, --queue <name[,weight]>', "serve a queue; repeatable (default: the workers' queues)", repeated(queue))
    .option('-c, --concurrency <jobs>', 'how many jobs run at once', positiveInteger)
    .option('-t, --timeout <seconds>', 'how long a shutdown waits for running jobs', seconds)
    .option('-g, --tag <text>', "this process's name in the Web UI")
    .option('--share-queue', 'start even if a Ruby process serves one of the queues')
    .option('--metrics-port <port>', 'serve /metrics, /liveness and /readiness', port)
    .option('--metrics-host <address>', 'where to serve them (default: 127.0.0.1)')
    .option('--no-scheduler', 'leave due scheduled jobs and retries to other processes')
    .option('--no-cron', 'fire no cron entries, as in development')
    .option('--no-job-logs', 'do not log the start and end of each job')
    .action(run);
  addExamples(command, {
    'Serve the queues of the workers in a folder': 'pillion -r ./workers',
    'Check "critical" twice as often as "low", with 30 jobs at once':
      'pillion -r ./workers.ts -q critical,2 -q low -c 30',
    'Use the production section of a config file': 'pillion -r ./dist/workers -C config/pillion.yml -e production',
  });
}

async function run(flags: RunFlags): Promise<void> {
  const signals = new Signals();
  process.on('unhandledRejection', (reason) => void reportStrayRejection(reason));

  // No job is claimed yet, so a stop need not wait for the application to load.
  const application = await Promise.race([loadApplication(flags, optionsFrom(flags)), signals.stopRequested]);
  if (!application) return;
  const { pillion, files } = application;
  if (files.length === 0) throw new PillionError('No workers to run. Name their file or folder: pillion -r ./workers');

  const { Server } = await import('../../server/server.js');
  const server = new Server(pillion, { embedded: false });
  try {
    const started = server.start();
    signals.forwardTo(server, pillion);
    await Promise.race([started, signals.stopRequested]);
    await signals.stopRequested;

    // A start that hangs, in a hook or on Redis, has taken no job and gets no longer than a job would.
    const stopped = server.stop();
    if (await finishesWithin(pillion.settings.current.timeout * 1000, started.catch(ignore))) await stopped;
  } finally {
    await pillion.close();
  }
}

function optionsFrom(flags: RunFlags): Options {
  return {
    queues: flags.queue,
    concurrency: flags.concurrency,
    timeout: flags.timeout,
    tag: flags.tag,
    shareQueue: flags.shareQueue,
    metricsPort: flags.metricsPort,
    metricsHost: flags.metricsHost,
    // Commander reports true for a --no- flag that was not given, which must not override the config file.
    scheduler: flags.scheduler ? undefined : false,
    cron: flags.cron ? undefined : false,
    logJobs: flags.jobLogs ? undefined : false,
  };
}

function queue(text: string): QueueOption {
  return parseQueueEntry(text, (why) => {
    throw new InvalidArgumentError(why);
  });
}

/** One job's forgotten `await` must not take the others down. */
async function reportStrayRejection(reason: unknown): Promise<void> {
  const { defaultInstance } = await import('../../default-instance.js');
  await defaultInstance().reportError(reason);
}
