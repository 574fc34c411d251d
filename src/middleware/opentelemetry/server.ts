import {
  context,
  isSpanContextValid,
  propagation,
  ROOT_CONTEXT,
  SpanKind,
  type TextMapGetter,
  trace,
  type Tracer,
} from '@opentelemetry/api';
import type { Payload } from '../../protocol/payload';
import type { Job } from '../../server/job';
import type { Next, ServerMiddleware } from '../middleware';
import { describeSpan, type PropagationStyle, recordError, type SpanNaming } from './spans';

// Propagators expect headers, and a payload's field may be anything.
const TEXT_FIELDS: TextMapGetter<Payload> = {
  keys: (payload) => Object.keys(payload),
  get: (payload, name) => (typeof payload[name] === 'string' ? payload[name] : undefined),
};

/** Runs each job in a span that is joined to the one in its payload. */
export class OpenTelemetryServer implements ServerMiddleware {
  readonly name = 'OpenTelemetry';

  constructor(
    private readonly tracer: Tracer,
    private readonly naming: SpanNaming,
    private readonly style: PropagationStyle,
  ) {}

  async call(job: Job, next: Next): Promise<void> {
    const { jid, queue, payload } = job;
    const { name, attributes } = describeSpan(
      { jid, queue, jobClass: payload.wrapped ?? payload.class },
      'process',
      this.naming,
    );
    // Not from the active context, which may be that of the job whose slot this one took.
    const extracted = propagation.extract(ROOT_CONTEXT, payload, TEXT_FIELDS);
    const caller = trace.getSpanContext(extracted);
    const links = this.style === 'link' && caller ? [{ context: caller }] : [];
    const options = { kind: SpanKind.CONSUMER, attributes, links, root: this.style !== 'child' };
    const span = this.tracer.startSpan(name, options, extracted);
    const ids = span.spanContext();
    if (isSpanContextValid(ids)) job.addLogFields({ trace_id: ids.traceId, span_id: ids.spanId });
    try {
      await context.with(trace.setSpan(extracted, span), next);
    } catch (error) {
      recordError(span, error);
      throw error;
    } finally {
      span.end();
    }
  }
}
