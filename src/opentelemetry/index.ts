import { trace, type TracerProvider } from '@opentelemetry/api';
import { defaultInstance } from '../default-instance';
import { OpenTelemetryClient } from '../middleware/opentelemetry/client';
import { OpenTelemetryServer } from '../middleware/opentelemetry/server';
import type { PropagationStyle, SpanNaming } from '../middleware/opentelemetry/spans';
import type { Pillion } from '../pillion';
import * as is from '../settings/rules';
import { VERSION } from '../support/version';

export interface OpenTelemetryOptions {
  /** Default: the default instance. */
  pillion?: Pillion;
  /** Default: the global one. */
  tracerProvider?: TracerProvider;
  /** Whether a job continues its caller's trace (the default), starts one with a link to it, or starts one without. */
  propagationStyle?: PropagationStyle;
  /** What spans are named after. Default: `queue`. */
  spanNaming?: SpanNaming;
}

const RULES: is.Rules<OpenTelemetryOptions> = {
  pillion: is.rule('a Pillion instance', (value) => (value as Pillion | null)?.serverMiddleware !== undefined),
  tracerProvider: is.rule('a tracer provider', (value) =>
    is.callback.accepts((value as { getTracer?: unknown } | null)?.getTracer),
  ),
  propagationStyle: is.oneOf('child', 'link', 'none'),
  spanNaming: is.oneOf('queue', 'job_class'),
};

/** Traces enqueues and jobs, with the payload fields and span names of Ruby's Sidekiq instrumentation. */
export function useOpenTelemetry(options: OpenTelemetryOptions = {}): void {
  is.check('useOpenTelemetry()', options, RULES);
  const {
    pillion = defaultInstance(),
    tracerProvider = trace,
    propagationStyle = 'child',
    spanNaming = 'queue',
  } = options;
  const tracer = tracerProvider.getTracer('pillion', VERSION);
  // Outermost, so that the spans cover what other middleware does, and its log lines carry the trace's id.
  pillion.clientMiddleware.prepend(new OpenTelemetryClient(tracer, spanNaming));
  pillion.serverMiddleware.prepend(new OpenTelemetryServer(tracer, spanNaming, propagationStyle));
}
