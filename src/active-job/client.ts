import { randomUUID } from 'node:crypto';
import type { OutgoingJob } from '../client/outgoing-job';
import type { ClientMiddleware } from '../middleware/middleware';
import { type Json, parseJson } from '../protocol/json';
import { encodeArguments } from '../protocol/strict-json';
import type { WorkerDefinition } from '../worker/definition';
import { serializeArguments } from './arguments';
import { WRAPPER } from './wrapper';

/** Writes a job as `perform_later` does. */
export class ActiveJobClient implements ClientMiddleware {
  readonly name = 'ActiveJob';

  appliesTo(worker: WorkerDefinition): boolean {
    return worker.options.activeJob === true;
  }

  /** The wrapping nests the arguments two levels deeper. */
  vet(job: OutgoingJob): void {
    encodeArguments([jobData(job)], job.worker.name);
  }

  /** Only at the push, so that deduplication and the application's middleware see the job's own class and arguments. */
  pushing(job: OutgoingJob): void {
    const wrapped = job.field('class');
    job.replaceArguments([jobData(job)]);
    job.addFields({ class: WRAPPER, wrapped });
  }
}

/** With no locale or time zone, Rails uses its defaults. */
function jobData(job: OutgoingJob): Json {
  return {
    job_class: job.field('class'),
    job_id: randomUUID(),
    queue_name: job.queue,
    arguments: serializeArguments(parseJson(job.argsJson) as Json[]),
    executions: 0,
    exception_executions: {},
    enqueued_at: new Date().toISOString(),
    scheduled_at: job.at === undefined ? null : new Date(job.at).toISOString(),
  };
}
