import { remoteWorker } from 'pillion';
import { created, Created, defineSubscriber } from '../events/support';
import { defineIterable } from '../iterable/support';
import { eventually, useRedis } from '../support';
import { isRedis6, itWithProcess, RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';
import { entriesOf, openPillion } from './support';

const redis = useRedis();
const BIG = 2n ** 63n - 1n;

// Takes its arguments as GitLab's subscribers do: the name of a constant, and one hash or a list of them.
const RUBY_SUBSCRIBER = `
  module Projects
    ProjectCreatedEvent = Struct.new(:data)
  end

  class RubySubscriber
    include Sidekiq::Job

    def perform(event_name, data)
      events = [data].flatten.map { |each| Object.const_get(event_name).new(each) }
      ids = events.map { |event| event.data.fetch("project_id") }
      Sidekiq.redis { |redis| redis.sadd("handled", ["#{data.class} #{ids.join(",")}"]) }
    end
  end`;

describe.each(SIDEKIQ_VERSIONS)('events with Sidekiq %s', (version) => {
  const ruby = new RubySidekiq(version, redis);

  itWithProcess(version, 'Ruby subscribes', async () => {
    const { eventStore } = openPillion(redis);
    eventStore.configure((store) => store.subscribe(remoteWorker('RubySubscriber'), { to: Created, groupSize: 2 }));
    await eventStore.publish(created(BIG));
    await eventStore.publishGroup([1, 2, 3].map(created));
    await ruby.start({ boot: RUBY_SUBSCRIBER });
    await eventually(async () =>
      expect((await redis.client.smembers('handled')).toSorted()).toEqual(['Array 1,2', 'Array 3', `Hash ${BIG}`]),
    );
  });

  test('Ruby publishes', async () => {
    const handled: unknown[] = [];
    const Subscriber = defineSubscriber('Search::IndexWorker', (event) => handled.push(event));
    await ruby.run(`
      module Search
        class IndexWorker
          include Sidekiq::Job
          sidekiq_options queue: "pillion"
        end
      end
      name = "Projects::ProjectCreatedEvent"
      Search::IndexWorker.perform_async(name, {"project_id" => 2**63 - 1})
      Search::IndexWorker.perform_async(name, [{"project_id" => 1}, {"project_id" => 2}])`);
    await openPillion(redis, { workers: [Subscriber], concurrency: 1 }).start();
    await eventually(() => expect(handled).toStrictEqual([BIG, 1, 2].map(created)));
  });
});

async function startLongJob(eachIteration: (item: number) => unknown) {
  const onCancel = jest.fn();
  const Worker = defineIterable({ eachIteration, onCancel });
  const pillion = openPillion(redis, { workers: [Worker], timeout: 1 });
  const jid = (await Worker.via(pillion).performAsync(1e15))!;
  await pillion.start();
  await eventually(async () => Number(await redis.client.hget(`it-${jid}`, 'c')) > 0);
  return { pillion, jid, onCancel };
}

const pause = () => new Promise((resolve) => setTimeout(resolve, 20));

// Sidekiq 8 cancels with a form of EXPIRE that Redis 6.2 lacks.
test.each(isRedis6 ? ['7.3'] : ['7.3', '8'])("Sidekiq %s's cancel! ends a running long job", async (version) => {
  const { jid, onCancel } = await startLongJob(pause);
  await new RubySidekiq(version, redis).run('Sidekiq::Client.new.cancel!(input)', jid);
  await eventually(async () => expect(await redis.client.exists(`it-${jid}`)).toBe(0));
  expect(onCancel).toHaveBeenCalledTimes(1);
  expect(await redis.client.exists('queue:pillion', 'retry', 'dead')).toBe(0);
});

describe("Sidekiq 8's Web UI and API", () => {
  const ruby = new RubySidekiq('8', redis);

  test("show a running job's progress", async () => {
    await startLongJob(pause);
    await eventually(async () => (await redis.client.keys('*:work')).length > 0, { timeout: 30_000 });
    expect((await ruby.visit('/busy')).body).toMatch(/cursor=[1-9]\d*; exec=1; rt=<span[^>]*>\d+\.\d+</);
  });

  test("show a failed job's progress, and that Pillion has cancelled it", async () => {
    const { pillion, jid } = await startLongJob((item) => item < 4 || Promise.reject(new Error('fourth')));
    await entriesOf(redis, 'retry');
    await redis.client.zincrby('retry', 3600, (await entriesOf(redis, 'retry'))[0]);
    expect((await ruby.visit('/retries')).body).toContain('cursor=3; exec=1; rt=');

    for (const each of [jid, 'unstarted']) await pillion.longJobs.cancel(each);
    const states = 'input.map { |jid| Sidekiq::IterableJobQuery.new(jid)[jid] }.map { |it| [it.cursor, it.cancelled] }';
    expect(await ruby.run(states, [jid, 'unstarted'])).toEqual([
      [3, expect.any(Number)],
      [null, expect.any(Number)],
    ]);
  });
});
