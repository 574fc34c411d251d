import { propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { useOpenTelemetry } from 'pillion/opentelemetry';
import { createInstance, defineWorker, eventually, useRedis } from '../support';
import { useTracing } from '../support/tracing';

const redis = useRedis();
const { spansNamed } = useTracing();

async function serve(perform = (): unknown => undefined, options = {}) {
  const Worker = defineWorker(perform);
  const pillion = createInstance({ redis: redis.url, workers: [Worker], concurrency: 1 });
  useOpenTelemetry({ pillion, ...options });
  await pillion.start();
  return { pillion, enqueuer: Worker.via(pillion) };
}

async function finished(name, count = 1) {
  await eventually(() => spansNamed(name).length === count);
  return spansNamed(name);
}

it("continues the caller's trace into the job, its spans and its logs", async () => {
  const { pillion, enqueuer } = await serve(() => trace.getTracer('app').startSpan('query').end());
  const request = await trace.getTracer('app').startActiveSpan('request', async (span) => {
    await enqueuer.performAsync();
    return span.spanContext();
  });
  const [job] = await finished('pillion process');
  const [publish] = spansNamed('pillion publish');
  expect(publish).toMatchObject({ kind: SpanKind.PRODUCER, parentSpanContext: { spanId: request.spanId } });
  expect(job).toMatchObject({ kind: SpanKind.CONSUMER, parentSpanContext: { spanId: publish.spanContext().spanId } });
  expect(spansNamed('query')[0].parentSpanContext).toEqual(job.spanContext());
  expect(pillion.logs.find((line) => line.job_status === 'start')).toMatchObject({ trace_id: request.traceId });
});

it.each([
  ['link', 1],
  ['none', 0],
])('starts a new trace with the style %s', async (propagationStyle, links) => {
  const { enqueuer } = await serve(undefined, { propagationStyle, spanNaming: 'job_class' });
  await enqueuer.performAsync();
  const [job] = await finished('SpecWorker process');
  expect(job.spanContext().traceId).not.toBe(spansNamed('SpecWorker publish')[0].spanContext().traceId);
  expect(job.links).toHaveLength(links);
});

it('records a failure, and the job is still retried', async () => {
  const { enqueuer } = await serve(() => Promise.reject(new RangeError('boom')));
  await enqueuer.performAsync();
  expect(await finished('pillion process')).toMatchObject([
    { status: { code: SpanStatusCode.ERROR }, events: [{ attributes: { 'exception.type': 'RangeError' } }] },
  ]);
  await eventually(async () => (await redis.client.zcard('retry')) === 1);
});

it('gives a job with unusable fields a trace of its own, and nothing of the job before it', async () => {
  const users: unknown[] = [];
  await serve(() => users.push(propagation.getActiveBaggage()?.getEntry('user')?.value));
  const traced = { traceparent: `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`, baggage: 'user=ada' };
  const jobs = [traced, { traceparent: 7, baggage: {} }].map((fields) => ({
    class: 'SpecWorker',
    args: [],
    ...fields,
  }));
  await redis.client.lpush('queue:pillion', ...jobs.map((job) => JSON.stringify(job)));
  const spans = await finished('pillion process', 2);
  expect(spans.map((span) => span.parentSpanContext?.traceId)).toEqual(['a'.repeat(32), undefined]);
  expect(users).toEqual(['ada', undefined]);
});

it('refuses an unknown style', () => {
  expect(() => useOpenTelemetry({ propagationStyle: 'parent' as never })).toThrow('propagationStyle must be one of');
});
