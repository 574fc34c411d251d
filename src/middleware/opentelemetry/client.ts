import { context, propagation, SpanKind, trace, type Tracer } from '@opentelemetry/api';
import type { OutgoingJob } from '../../client/outgoing-job';
import type { ClientMiddleware, Next } from '../middleware';
import { describeSpan, recordError, type SpanNaming } from './spans';

/** Makes a span of each enqueue, and writes it into the payload. */
export class OpenTelemetryClient implements ClientMiddleware {
  readonly name = 'OpenTelemetry';

  constructor(
    private readonly tracer: Tracer,
    private readonly naming: SpanNaming,
  ) {}

  async call(job: OutgoingJob, next: Next): Promise<void> {
    const traced = { jid: job.jid, queue: job.queue, jobClass: job.field('wrapped') ?? job.field('class') };
    const { name, attributes } = describeSpan(traced, 'publish', this.naming);
    const span = this.tracer.startSpan(name, { kind: SpanKind.PRODUCER, attributes });
    try {
      const fields: Record<string, string> = {};
      propagation.inject(trace.setSpan(context.active(), span), fields);
      job.addFields(fields);
      // The span is not made the active one: the push that follows is shared with other jobs.
      await next();
      if (job.error) recordError(span, job.error);
    } catch (error) {
      recordError(span, error);
      throw error;
    } finally {
      span.end();
    }
  }
}
