import type { Payload } from '../../protocol/payload';
import type { Job } from '../../server/job';
import type { Settings } from '../../settings/settings';
import { organizationIdOf } from '../../worker/context';
import {
  CALLER_ID,
  type ContextFields,
  type ContextValue,
  copyContext,
  CORRELATION_ID,
  FEATURE_CATEGORY,
  META_PREFIX,
  ORGANIZATION_ID,
  ROOT_CALLER_ID,
} from '../../worker/context-fields';
import { currentScope, runInScope } from '../../worker/scope';
import type { Next, ServerMiddleware } from '../middleware';
import { CRON_CALLER, inheritsContext, ownFeatureCategory } from './inheritance';
import { deriveOrganization, organizationFinder } from './organization';

/** Completes the context in a job's payload, without storing the change, and makes it the current one. */
export class WorkerContextServer implements ServerMiddleware {
  readonly name = 'WorkerContext';

  constructor(private readonly settings: Settings) {}

  call(job: Job, next: Next): unknown {
    const { payload, worker } = job;
    if (!inheritsContext(worker)) forgetCaller(payload);
    // Plain Ruby writes none. The jid stays the same over retries, with no need to rewrite the payload.
    if (!payload.correlation_id || typeof payload.correlation_id !== 'string') payload.correlation_id = job.jid;
    const category = ownFeatureCategory(worker);
    if (category) payload[FEATURE_CATEGORY] = category;

    const organizationOf = organizationFinder(worker, this.settings);
    if (!organizationOf || organizationIdOf(job) !== undefined) return enter(job, next);
    return deriveOrganization(organizationOf, payload, () => enter(job, next));
  }
}

function enter(job: Job, next: Next): Promise<void> {
  job.scope.context = new JobContext(job);
  const scope = currentScope();
  if (scope === job.scope) return next();
  // An outer middleware has called withContext. What it gave stays, where the job says nothing.
  const fields = Object.freeze({ ...scope?.context?.fields, ...job.scope.context.fields });
  return runInScope({ ...scope, context: { fields } }, next);
}

function forgetCaller(payload: Payload): void {
  for (const name in payload) if (name.startsWith(META_PREFIX) && name !== ORGANIZATION_ID) delete payload[name];
  payload[CALLER_ID] = CRON_CALLER;
}

/** Read from the payload on first use, since most jobs never ask. */
class JobContext {
  private read: ContextFields | undefined;

  constructor(private readonly job: Job) {}

  get fields(): ContextFields {
    if (this.read) return this.read;
    const { payload, worker, jid } = this.job;
    const fields = copyContext<Record<string, ContextValue>>(payload, { [CORRELATION_ID]: jid.toWellFormed() });
    fields[ROOT_CALLER_ID] ??= fields[CALLER_ID] ?? worker.name;
    fields[CALLER_ID] = worker.name;
    return (this.read = Object.freeze(fields));
  }
}
