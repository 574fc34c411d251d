import type { JobFacts } from '../../admin';
import { link } from '../query';
import { jobsIn } from './places';

export const nameOf = (job: JobFacts) => job.class || 'Unreadable entry';

export function JobCell({ job, handle }: { job: JobFacts; handle?: string }) {
  return (
    <>
      {handle ? (
        <a class="name" href={link('job', { handle })}>
          {nameOf(job)}
        </a>
      ) : (
        <span class="name">{nameOf(job)}</span>
      )}
      <code class="line">{job.args}</code>
    </>
  );
}

export function ErrorCell({ job: { errorClass, errorMessage, problem } }: { job: JobFacts }) {
  return (
    <>
      <span class="line error">{errorClass ?? (problem && 'Not a job')}</span>
      <small class="line">{errorMessage ?? problem}</small>
    </>
  );
}

export function QueueLink({ name }: { name: string | undefined }) {
  return name === undefined ? (
    <span class="muted">–</span>
  ) : (
    <a class="badge" href={jobsIn(`queue:${name}`)}>
      {name}
    </a>
  );
}
