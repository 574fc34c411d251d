import { createProbe, limitHelpers } from '../middleware/limits/support';
import { useRedis } from '../support';
import { RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';

const redis = useRedis();
const { serve, expectHeld, expectNoKeys } = limitHelpers(redis);

it.each(SIDEKIQ_VERSIONS)(
  'limits jobs from Sidekiq %s, whose API can read and delete a released one',
  async (version) => {
    const ruby = new RubySidekiq(version, redis);
    const probe = createProbe({ concurrencyLimit: 1 });
    const pillion = await serve([probe.Worker]);
    await ruby.run(
      `4.times { |n| Sidekiq::Client.push("class" => "SpecWorker", "queue" => "pillion", "args" => [n]) }`,
    );
    await expectHeld(pillion, 3);
    await redis.client.sadd('paused', 'pillion');
    probe.open();
    await expectHeld(pillion, 2);

    const [args, latency] = await ruby.run(`
    job = Sidekiq::Queue.new("pillion").first
    [job.args, job.latency].tap { job.delete }
  `);
    expect(args).toEqual([1]);
    expect(latency).toBeLessThan(60);
    await redis.client.srem('paused', 'pillion');
    await probe.expectStarted([0, 2, 3]);
    await expectNoKeys();
  },
);
