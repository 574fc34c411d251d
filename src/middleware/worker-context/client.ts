import type { OutgoingJob } from '../../client/outgoing-job';
import type { JsonObject } from '../../protocol/json';
import type { Settings } from '../../settings/settings';
import { newCorrelationId, organizationIdOf } from '../../worker/context';
import { CALLER_ID, type ContextFields, FEATURE_CATEGORY, ORGANIZATION_ID } from '../../worker/context-fields';
import type { WorkerDefinition } from '../../worker/definition';
import { currentScope } from '../../worker/scope';
import type { ClientMiddleware, Next } from '../middleware';
import { CRON_CALLER, inheritsContext, ownFeatureCategory } from './inheritance';
import { deriveOrganization, organizationFinder } from './organization';

/**
 * Writes the context into each job, where it has none of its own. Jobs in a row are given the same objects, and so
 * share the work of encoding them.
 */
export class WorkerContextClient implements ClientMiddleware {
  readonly name = 'WorkerContext';
  private inherited: { worker: WorkerDefinition; context: ContextFields | undefined; fields: JsonObject } | undefined;
  private fresh: { bulk: object | undefined; fields: JsonObject } | undefined;

  constructor(private readonly settings: Settings) {}

  call(job: OutgoingJob, next: Next): unknown {
    const fields = this.inheritedBy(job.worker);
    job.addDefaultFields(fields);
    if (fields.correlation_id === undefined) job.addDefaultFields(this.newCorrelation(job));

    const organizationOf = organizationFinder(job.worker, this.settings);
    if (!organizationOf || organizationIdOf(job) !== undefined) return next();
    return deriveOrganization(organizationOf, job.payload, next);
  }

  private inheritedBy(worker: WorkerDefinition): JsonObject {
    const context = currentScope()?.context?.fields;
    if (this.inherited?.worker !== worker || this.inherited.context !== context) {
      const fields: JsonObject = inheritsContext(worker)
        ? { ...context }
        : { [ORGANIZATION_ID]: context?.[ORGANIZATION_ID], [CALLER_ID]: CRON_CALLER };
      fields[FEATURE_CATEGORY] = ownFeatureCategory(worker) ?? fields[FEATURE_CATEGORY];
      this.inherited = { worker, context, fields };
    }
    return this.inherited.fields;
  }

  /** An id stands for one cause, so the jobs of a bulk share theirs. */
  private newCorrelation({ bulk }: OutgoingJob): JsonObject {
    if (!bulk || this.fresh?.bulk !== bulk) this.fresh = { bulk, fields: { correlation_id: newCorrelationId() } };
    return this.fresh.fields;
  }
}
