import type { OutgoingJob } from '../../client/outgoing-job';
import type { JsonObject } from '../../protocol/json';
import type { Settings } from '../../settings/settings';
import { newCorrelationId, organizationIdOf } from '../../worker/context';
import {
  CALLER_ID,
  type ContextFields,
  CORRELATION_ID,
  FEATURE_CATEGORY,
  ORGANIZATION_ID,
} from '../../worker/context-fields';
import type { WorkerDefinition } from '../../worker/definition';
import { currentScope } from '../../worker/scope';
import type { ClientMiddleware, Next } from '../middleware';
import { CRON_CALLER, inheritsContext, ownFeatureCategory } from './inheritance';
import { deriveOrganization, organizationFinder } from './organization';

/** The fields for the jobs of one worker and one cause. They share the object, and so the work of encoding it. */
interface Stamp {
  worker: WorkerDefinition;
  context: ContextFields | undefined;
  bulk: object | undefined;
  fields: Readonly<JsonObject>;
  names: readonly string[];
}

/** Writes the context into each job. */
export class WorkerContextClient implements ClientMiddleware {
  readonly name = 'WorkerContext';
  private last: Stamp | undefined;

  constructor(private readonly settings: Settings) {}

  call(job: OutgoingJob, next: Next): unknown {
    job.addFields(missingFrom(job, this.stampFor(job)));
    const organizationOf = organizationFinder(job.worker, this.settings);
    if (!organizationOf || organizationIdOf(job) !== undefined) return next();
    return deriveOrganization(organizationOf, job.payload, next);
  }

  private stampFor({ worker, bulk }: OutgoingJob): Stamp {
    const context = currentScope()?.context?.fields;
    const { last } = this;
    if (last?.worker === worker && last.context === context) {
      // A new correlation id belongs to one call, so only the jobs of a bulk may share it.
      if ((bulk && last.bulk === bulk) || (context && inheritsContext(worker))) return last;
    }
    const fields = fieldsFor(worker, context);
    return (this.last = { worker, context, bulk, fields, names: Object.keys(fields) });
  }
}

function fieldsFor(worker: WorkerDefinition, context: ContextFields | undefined): JsonObject {
  const fields: JsonObject = inheritsContext(worker)
    ? { ...context }
    : { [ORGANIZATION_ID]: context?.[ORGANIZATION_ID], [CALLER_ID]: CRON_CALLER };
  fields[CORRELATION_ID] ??= newCorrelationId();
  fields[FEATURE_CATEGORY] = ownFeatureCategory(worker) ?? fields[FEATURE_CATEGORY];
  return fields;
}

/** What a job already has, as one given to `push` may, stays. */
function missingFrom(job: OutgoingJob, { fields, names }: Stamp): Readonly<JsonObject> {
  for (const name of names) {
    if (job.field(name) === undefined) continue;
    return Object.fromEntries(Object.entries(fields).filter(([each]) => job.field(each) === undefined));
  }
  return fields;
}
