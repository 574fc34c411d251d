import { trace } from '@opentelemetry/api';
import { Current, remoteWorker, withContext } from 'pillion';
import { useOpenTelemetry } from 'pillion/opentelemetry';
import { createInstance, defineWorker, eventually, useRedis } from '../support';
import { itWithProcess, RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';
import { useTracing } from '../support/tracing';

const redis = useRedis();
const RecordingJob = remoteWorker('RecordingJob');

/** Runs a worker that passes each job on to Ruby, with the organization that it saw. */
async function relayToRuby(options = {}) {
  const Relay = defineWorker(() => RecordingJob.via(pillion).performAsync(Current.organizationId ?? null), options);
  const pillion = createInstance({ redis: redis.url, workers: [Relay] });
  await pillion.start();
  return { pillion, enqueuer: Relay.via(pillion) };
}

/** Starts Ruby with a middleware that reports the value of `expression` for each job. */
function startReporting(ruby, expression, setUp = '') {
  const boot = `${setUp}
    class Report
      def call(_worker, job, _queue)
        Sidekiq.redis { |redis| redis.rpush("reports", JSON.generate(${expression})) }
        yield
      end
    end
    Sidekiq.configure_server { |config| config.server_middleware { |chain| chain.add(Report) } }`;
  return ruby.start({ boot });
}

function nextReport() {
  return eventually(async () => (await redis.client.lpop('reports')) ?? false);
}

describe.each(SIDEKIQ_VERSIONS)('with Sidekiq %s', (version) => {
  itWithProcess(
    version,
    'a context travels from Ruby through Pillion to Ruby, and a missing organization is derived',
    async () => {
      const ruby = new RubySidekiq(version, redis);
      const { enqueuer } = await relayToRuby({ organizationOf: ({ args }) => args[0] });
      await startReporting(ruby, 'job.merge("organization" => job["meta.organization_id"].inspect)');
      const push = (fields) =>
        ruby.run(
          `Sidekiq::Client.push({"class" => "SpecWorker", "queue" => "pillion", "args" => [12]}.merge(${fields}))`,
        );

      await push(`"correlation_id" => "req-1", "meta.organization_id" => 2**62 + 1, "meta.user" => "Zoë",
      "meta.caller_id" => "ProjectsController#create"`);
      expect(JSON.parse(await nextReport())).toMatchObject({
        correlation_id: 'req-1',
        organization: '4611686018427387905',
        'meta.user': 'Zoë',
        'meta.caller_id': 'SpecWorker',
        'meta.root_caller_id': 'ProjectsController#create',
      });

      const jid = await push('{}');
      expect(JSON.parse(await nextReport())).toMatchObject({ correlation_id: jid, organization: '12', args: [12] });

      await withContext({ organizationId: 7 }, () => enqueuer.performAsync(12));
      expect(JSON.parse(await nextReport())).toMatchObject({ organization: '7' });
    },
  );
});

describe("with Ruby's OpenTelemetry instrumentation", () => {
  const { spansNamed } = useTracing();
  const instrument = `
    ENV["OTEL_TRACES_EXPORTER"] = "none"
    require "opentelemetry/sdk"
    require "opentelemetry/instrumentation/sidekiq"
    OpenTelemetry::SDK.configure { |c| c.use("OpenTelemetry::Instrumentation::Sidekiq", propagation_style: :child) }`;

  itWithProcess('8-extras', 'one trace, with its baggage, runs from Ruby through Pillion to Ruby', async () => {
    const ruby = new RubySidekiq('8-extras', redis);
    const { pillion } = await relayToRuby();
    useOpenTelemetry({ pillion, tracerProvider: trace.getTracerProvider() });
    const report = `OpenTelemetry::Trace.current_span.to_span_data.then { |span|
      {trace: span.hex_trace_id, parent: span.hex_parent_span_id, name: span.name, attributes: span.attributes,
       shop: OpenTelemetry::Baggage.value("shop")} }`;
    await startReporting(ruby, report, instrument);

    const traceId = await ruby.run(`${instrument}
      OpenTelemetry::Context.with_current(OpenTelemetry::Baggage.set_value("shop", "acme")) do
        OpenTelemetry.tracer_provider.tracer("app").in_span("request") do |span|
          Sidekiq::Client.push("class" => "SpecWorker", "queue" => "pillion", "args" => [])
          span.context.hex_trace_id
        end
      end`);

    const inRuby = JSON.parse(await nextReport());
    await eventually(() => spansNamed('pillion process').length === 1);
    const [inPillion] = spansNamed('pillion process');
    const parent = spansNamed('default publish')[0].spanContext().spanId;
    expect(inPillion.spanContext().traceId).toBe(traceId);
    expect(inRuby).toMatchObject({ trace: traceId, parent, name: 'default process', shop: 'acme' });
    expect(Object.keys(inPillion.attributes).sort()).toEqual(Object.keys(inRuby.attributes).sort());
  });
});
