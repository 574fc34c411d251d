import { remoteWorker } from 'pillion';
import { createInstance, defineWorker, eventually, useRedis } from '../support';
import { RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';
import { AWKWARD_ARGS, AWKWARD_RUBY, entriesOf, makeDue } from './support';

const redis = useRedis();
const LARGE = 'é'.repeat(60_000);

describe.each(SIDEKIQ_VERSIONS)('with Sidekiq %s', (version) => {
  const ruby = new RubySidekiq(version, redis);

  it("Ruby's zlib and Pillion read each other's compressed arguments", async () => {
    const perform = jest.fn();
    const pillion = createInstance({ redis: redis.url, workers: [defineWorker(perform)] });
    await remoteWorker('ImportJob', { compress: true }).via(pillion).performAsync(LARGE);
    const inflated = await ruby.run(`
      require "zlib"
      packed = [Zlib::Deflate.deflate(JSON.generate(${AWKWARD_RUBY}), 5)].pack("m0")
      Sidekiq::Client.push("class" => "SpecWorker", "queue" => "pillion", "args" => [packed], "compressed" => true)
      JSON.parse(Zlib::Inflate.inflate(Sidekiq::Queue.new.first.args.first.unpack1("m0")))`);
    expect(inflated).toEqual([LARGE]);
    await pillion.start();
    await eventually(() => expect(perform.mock.calls).toEqual([AWKWARD_ARGS]));
  });

  it("a retry that Ruby's poller moves still owns its cookie, and frees it", async () => {
    const perform = jest.fn().mockRejectedValueOnce(new Error('boom'));
    const Worker = defineWorker(perform, { deduplicate: 'until_executed' });
    const pillion = createInstance({ redis: redis.url, workers: [Worker], scheduler: false });
    await Worker.via(pillion).performAsync(1);
    await pillion.start();
    await entriesOf(redis, 'retry');
    expect(await Worker.via(pillion).performAsync(1)).toBeNull();
    await makeDue(redis, 'retry');
    await ruby.run('promote_due_jobs');
    await eventually(async () => expect(await redis.client.keys('pillion:duplicate:*')).toEqual([]));
    expect(perform).toHaveBeenCalledTimes(2);
  });

  it("a unique job that is deleted through Sidekiq's API is accepted again after the TTL", async () => {
    const Worker = defineWorker(() => {}, { deduplicate: { strategy: 'until_executed', ttl: 0.5 } });
    const jobs = Worker.via(createInstance({ redis: redis.url }));
    await jobs.performAsync(1);
    expect(await ruby.run('Sidekiq::Queue.new("pillion").first.delete')).toBe(true);
    await eventually(async () => expect(await jobs.performAsync(1)).not.toBeNull());
  });
});
