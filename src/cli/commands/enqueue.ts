import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Admin, WorkerSummary } from '../../admin';
import { PillionError, show } from '../../errors';
import { parseJson } from '../../protocol/json';
import type { RemoteWorkerOptions } from '../../worker/options';
import { addAdminFlags, type AdminFlags, loadAdmin } from '../admin-command';
import { readArguments } from '../enqueue-arguments';
import { ExitError } from '../failure';
import { addExamples, seconds } from '../flags';
import { EXIT, reportLines } from '../output';

type EnqueueFlags = AdminFlags & { queue?: string; in?: number; at?: Date; organization?: string };

const ZONED_TIME = /^(\d{4}-\d\d-(\d\d))T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)$/;

export function define(command: Command): void {
  addAdminFlags(command)
    .argument('<class>', 'the name of the worker, or of a Ruby class')
    .argument('[arguments]', 'one JSON array')
    // So that `readArguments` can show how to write them as one.
    .allowExcessArguments()
    .option('-q, --queue <name>', "default: the worker's, if -r loads it or a live process has it")
    .option('--in <seconds>', 'run it this much later', seconds)
    .addOption(new Option('--at <time>', 'run it then, as in 2030-01-31T09:00Z').argParser(parseTime).conflicts('in'))
    .option('--organization <id>', 'the organization that it belongs to')
    .action(enqueue);
  addExamples(command, {
    'Enqueue a job for a running worker': `pillion enqueue Projects::CleanupWorker '[42, "main"]'`,
    "With the worker's own options, such as deduplication": `pillion enqueue ReportWorker '[7]' -r ./workers`,
    'A job for Ruby, in ten minutes': `pillion enqueue WelcomeJob '[1]' -q mailers --in 600`,
  });
}

async function enqueue(className: string, _: unknown, flags: EnqueueFlags, command: Command): Promise<void> {
  const args = readArguments(command);
  const admin = await loadAdmin(flags);
  const { withContext } = await import('../../worker/context.js');
  const queue = await resolveWorker(admin, className, flags.queue);
  const at = flags.in === undefined ? flags.at : new Date(Date.now() + flags.in * 1000);
  const organizationId = /^(?:0|[1-9]\d*)$/.test(flags.organization ?? '')
    ? (parseJson(flags.organization!) as number | bigint)
    : flags.organization;
  const jid = await withContext({ organizationId }, () => admin.pillion.push({ class: className, args, queue, at }));
  if (!jid) {
    throw new ExitError(
      `${className} was not enqueued: it is a duplicate, or middleware cancelled it.`,
      EXIT.incomplete,
    );
  }
  reportLines(flags, { jid }, `Enqueued ${className} as JID-${jid}`);
}

/** Gives the queue, and guesses none: Ruby fails a job that lands in its queue by mistake. A loaded worker routes itself. */
async function resolveWorker(admin: Admin, className: string, given?: string): Promise<string | undefined> {
  const { registry } = await import('../../worker/registry.js');
  if (registry.find(className)) return given;
  const live = (await admin.workers(1)).find(({ name, processes }) => name === className && processes > 0);
  if (live) await declare(live);
  const queue = given ?? live?.queue;
  if (queue) return queue;
  throw new PillionError(
    `No live process has a worker ${show(className)}. Load it with -r, or name its queue with -q.`,
  );
}

/** The payload's `retry` overrules the worker's, so it must be written as the worker declares it. */
async function declare({ name, options }: WorkerSummary): Promise<void> {
  const { remoteWorker } = await import('../../worker/remote-worker.js');
  const { retry, retryFor, retryQueue, dead, backtrace, activeJob } = options as RemoteWorkerOptions;
  remoteWorker(name, { runtime: 'pillion', retry, retryFor, retryQueue, dead, backtrace, activeJob });
}

function parseTime(text: string): Date {
  const [, date = '', day] = ZONED_TIME.exec(text) ?? [];
  // Date would take 30 February for a day in March.
  if (new Date(date).getUTCDate() === Number(day) && !Number.isNaN(Date.parse(text))) return new Date(text);
  throw new InvalidArgumentError('Give a time with its zone, such as 2030-01-31T09:00Z.');
}
