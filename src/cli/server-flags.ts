import type { Command } from 'commander';
import type { Options, QueueOption } from '../settings/options';
import { type ApplicationFlags, port, positiveInteger, seconds } from './flags';

export interface ServerFlags extends ApplicationFlags {
  queue?: QueueOption[];
  concurrency?: number;
  timeout?: number;
  tag?: string;
  shareQueue?: boolean;
  metricsPort?: number;
  metricsHost?: string;
  scheduler?: boolean;
  cron?: boolean;
  jobLogs?: boolean;
}

/** The flags that shape a server process, apart from its queues. */
export function addServerFlags(command: Command): Command {
  return command
    .option('-c, --concurrency <jobs>', 'how many jobs run at once', positiveInteger)
    .option('-t, --timeout <seconds>', 'how long a shutdown waits for running jobs', seconds)
    .option('-g, --tag <text>', "this process's name in the Web UI")
    .option('--share-queue', 'start even if a Ruby process serves one of the queues')
    .option('--metrics-port <port>', 'serve /metrics, /liveness and /readiness', port)
    .option('--metrics-host <address>', 'where to serve them (default: 127.0.0.1)')
    .option('--no-scheduler', 'leave due scheduled jobs and retries to other processes')
    .option('--no-cron', 'fire no cron entries, as in development')
    .option('--no-job-logs', 'do not log the start and end of each job');
}

export function optionsFrom(flags: ServerFlags): Options {
  return {
    queues: flags.queue,
    concurrency: flags.concurrency,
    timeout: flags.timeout,
    tag: flags.tag,
    shareQueue: flags.shareQueue,
    metricsPort: flags.metricsPort,
    metricsHost: flags.metricsHost,
    scheduler: onlyIfOff(flags.scheduler),
    cron: onlyIfOff(flags.cron),
    logJobs: onlyIfOff(flags.jobLogs),
  };
}

/** A --no- flag that was not given is true, or missing in a subcommand. Neither may override the config file. */
function onlyIfOff(flag: boolean | undefined): false | undefined {
  return flag === false ? false : undefined;
}
