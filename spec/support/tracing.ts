import { context, propagation, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';

/** Registers OpenTelemetry's SDK for each test. */
export function useTracing() {
  const exporter = new InMemorySpanExporter();
  beforeEach(() => new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register());
  afterEach(() => {
    exporter.reset();
    for (const api of [trace, context, propagation]) api.disable();
  });
  return { spansNamed: (name: string) => exporter.getFinishedSpans().filter((span) => span.name === name) };
}
