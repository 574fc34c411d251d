import type { OutgoingJob } from '../client/outgoing-job';
import { PillionError, show } from '../errors';
import type { OrganizationRow } from '../organizations/source';
import { randomHex } from '../protocol/jid';
import type { Job } from '../server/job';
import {
  CALLER_ID,
  type ContextFields,
  type ContextValue,
  type ContextValues,
  CORRELATION_ID,
  FEATURE_CATEGORY,
  fieldFor,
  isOrganizationId,
  ORGANIZATION_ID,
  type OrganizationId,
  ROOT_CALLER_ID,
  withValues,
} from './context-fields';
import { currentScope, runInScope } from './scope';

const EMPTY: ContextFields = Object.freeze({});

/** Runs `action` with these values added to the context. The jobs that it enqueues, and theirs, carry them. */
export function withContext<T>(values: ContextValues, action: () => T): T {
  if (typeof action !== 'function') {
    throw new PillionError(`withContext needs a function second, as in () => Job.performAsync(), not ${show(action)}.`);
  }
  const scope = currentScope();
  const fields = withValues(scope?.context?.fields, values);
  fields[CORRELATION_ID] ||= newCorrelationId();
  if (fields[CALLER_ID] !== undefined) fields[ROOT_CALLER_ID] ??= fields[CALLER_ID];
  return runInScope({ ...scope, context: { fields: Object.freeze(fields) } }, action);
}

/** The context of the running job or of the enclosing `withContext`. Outside both, every value is undefined. */
export const Current = {
  /** All of it, under the names that payloads and logs use. */
  get fields(): ContextFields {
    return currentScope()?.context?.fields ?? EMPTY;
  },

  /** A value by the name that `withContext` was given, such as `projectId`. */
  get(name: string): ContextValue | undefined {
    return Current.fields[fieldFor(name)];
  },

  get correlationId(): string | undefined {
    return text(CORRELATION_ID);
  },

  get organizationId(): OrganizationId | undefined {
    const id = Current.fields[ORGANIZATION_ID];
    return isOrganizationId(id) ? id : undefined;
  },

  /** The organization's row, read once per job. Null if the context names no organization, or it has no row. */
  async organization<Row extends object = OrganizationRow>(): Promise<Row | null> {
    const id = Current.organizationId;
    if (id === undefined) return null;
    const { job, loadOrganization } = currentScope()!;
    if (job && loadOrganization) return (await loadOrganization(job, String(id))) as Row | null;
    throw new PillionError(
      'Current.organization() works inside a job, after configure({ database: { url }, organizations: true }).',
    );
  },

  /** Inside a job, that job's class. */
  get callerId(): string | undefined {
    return text(CALLER_ID);
  },

  get rootCallerId(): string | undefined {
    return text(ROOT_CALLER_ID);
  },

  get featureCategory(): string | undefined {
    return text(FEATURE_CATEGORY);
  },

  get user(): string | undefined {
    return text('meta.user');
  },

  get userId(): ContextValue | undefined {
    // The second is its name in older versions of GitLab.
    return Current.get('userId') ?? Current.get('meta.user_id');
  },
};

/** The job's organization as text, so that 7, 7n and "7" are one. After WorkerContext it includes a derived one. */
export function organizationIdOf(job: Job | OutgoingJob): string | undefined {
  const id = 'source' in job ? job.payload[ORGANIZATION_ID] : job.field(ORGANIZATION_ID);
  return isOrganizationId(id) ? String(id) : undefined;
}

export function newCorrelationId(): string {
  return randomHex(32);
}

function text(field: string): string | undefined {
  return Current.fields[field]?.toString();
}
