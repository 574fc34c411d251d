import { type Attributes, type Span, SpanStatusCode } from '@opentelemetry/api';
import { describeError } from '../../errors';
import type { Json } from '../../protocol/json';

export type SpanNaming = 'queue' | 'job_class';
export type PropagationStyle = 'child' | 'link' | 'none';

export interface TracedJob {
  jid: string;
  queue: string;
  /** A payload's `wrapped`, where Active Job gives one, or its `class`. */
  jobClass: Json | undefined;
}

/** A span's name and attributes, as Ruby's instrumentation writes them. */
export function describeSpan(
  { jid, queue, jobClass }: TracedJob,
  operation: 'publish' | 'process',
  naming: SpanNaming,
): { name: string; attributes: Attributes } {
  const className = typeof jobClass === 'string' ? jobClass : 'unknown';
  return {
    name: `${naming === 'queue' ? queue : className} ${operation}`,
    attributes: {
      'messaging.system': 'sidekiq',
      'messaging.sidekiq.job_class': className,
      'messaging.message_id': jid,
      'messaging.destination': queue,
      'messaging.destination_kind': 'queue',
      'messaging.operation': operation,
    },
  };
}

export function recordError(span: Span, error: unknown): void {
  const { name, message, backtrace } = describeError(error);
  span.recordException({ name, message, stack: backtrace.join('\n') });
  span.setStatus({ code: SpanStatusCode.ERROR, message: name });
}
