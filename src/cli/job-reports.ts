import type { JobDetail, JobFacts, JobSummary, RunningJob } from '../admin';
import { printable } from '../support/printable';
import { type Columns, formatSince, formatTime, listOf, shorten, tableOf } from './output';

const WHAT: Columns<JobFacts> = {
  CLASS: (job) => job.class && shorten(job.class, 60),
  ORG: ({ organizationId }) => organizationId && shorten(organizationId, 36),
  ARGS: ({ args }) => shorten(args, 40),
};

export function describeJobs(jobs: readonly JobSummary[]): string {
  const columns: Columns<JobSummary> = {
    // An entry without a jid can be named only by its handle.
    JID: ({ jid, handle }) => jid || handle,
    PLACE: ({ place }) => place,
    QUEUE: ({ queue }) => shorten(queue, 40),
    TIME: ({ at, enqueuedAt }) => formatTime(at ?? enqueuedAt),
    ...WHAT,
    ERROR: (job) => shorten(errorOf(job) ?? '', 80),
  };
  return tableOf(jobs, columns, 'No jobs.');
}

export function describeRunning(jobs: readonly RunningJob[]): string {
  const columns: Columns<RunningJob> = {
    JID: ({ jid }) => jid,
    PROCESS: ({ process }) => process,
    QUEUE: ({ queue }) => queue,
    FOR: ({ startedAt }) => formatSince(startedAt),
    ...WHAT,
  };
  return tableOf(jobs, columns, 'No job is running.');
}

export function describeJob(job: JobDetail | RunningJob): string {
  const where =
    'process' in job
      ? { Place: `running in ${job.process}`, Started: formatTime(job.startedAt) }
      : { Place: job.place, [job.place === 'dead' ? 'Died' : 'Time']: formatTime(job.at), Handle: job.handle };
  const facts = listOf({
    JID: job.jid,
    Class: job.class,
    Queue: job.queue,
    ...where,
    Arguments: job.args,
    Organization: job.organizationId,
    Created: formatTime(job.createdAt),
    Enqueued: formatTime(job.enqueuedAt),
    'First failed': formatTime(job.failedAt),
    'Last retried': formatTime(job.retriedAt),
    Retries: job.retryCount,
    Error: errorOf(job),
    Bytes: job.bytes,
    ...('context' in job && job.context),
  });
  const backtrace = 'backtrace' in job ? job.backtrace : [];
  return [facts, ...backtrace.map((line) => `  ${printable(line)}`)].join('\n');
}

function errorOf({ problem, errorClass, errorMessage }: JobFacts): string | undefined {
  return problem ?? ([errorClass, errorMessage].filter(Boolean).join(': ') || undefined);
}
