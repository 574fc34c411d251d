import { context, propagation, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { CompositePropagator, W3CBaggagePropagator, W3CTraceContextPropagator } from '@opentelemetry/core';
import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';

/** Registers OpenTelemetry's SDK for each test. */
export function useTracing() {
  const exporter = new InMemorySpanExporter();
  beforeEach(() => {
    const propagators = [new W3CTraceContextPropagator(), new W3CBaggagePropagator()];
    context.setGlobalContextManager(new AsyncLocalStorageContextManager());
    propagation.setGlobalPropagator(new CompositePropagator({ propagators }));
    trace.setGlobalTracerProvider(new TracerProvider({ spanProcessors: [new SimpleSpanProcessor({ exporter })] }));
  });
  afterEach(() => {
    exporter.reset();
    for (const api of [trace, context, propagation]) api.disable();
  });
  return { spansNamed: (name: string) => exporter.getFinishedSpans().filter((span) => span.name === name) };
}
