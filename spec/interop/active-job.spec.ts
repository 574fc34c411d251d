import { ActiveJob, remoteWorker } from 'pillion';
import { createInstance, defineWorker, eventually, useRedis } from '../support';
import { itWithProcess, RubySidekiq } from '../support/ruby';
import { entriesOf } from './support';

const redis = useRedis();

const RAILS = `
  require "active_support/all"
  require "active_job"
  require "global_id"
  require "sidekiq/rails" if Sidekiq::VERSION.start_with?("7.") # It holds the base of the wrapper.
  GlobalID.app = "shop"
  ActiveJob::Base.queue_adapter = :sidekiq
  ActiveJob::Base.logger = Logger.new(nil)

  module Crm
    User = Struct.new(:id) do
      include GlobalID::Identification
      def self.find(id) = new(id)
    end
  end

  class ThumbnailJob < ActiveJob::Base
    queue_as :pillion
  end

  class ReportingJob < ActiveJob::Base
    def perform(user, settings, plan:, at: nil)
      seen = {model: user.class.name, id: user.id, settings: [settings[:size], settings["size"]], plan: plan.inspect,
              at: at&.to_f, jid: provider_job_id}
      Sidekiq.redis { |redis| redis.rpush("reports", JSON.generate(seen)) }
    end
  end
`;

const nextReport = async () => JSON.parse(await eventually(async () => (await redis.client.lpop('reports')) ?? false));

describe.each([
  ['6.5-rails', 'ActiveJob::QueueAdapters::SidekiqAdapter::JobWrapper'],
  ['7.3-rails', 'ActiveJob::QueueAdapters::SidekiqAdapter::JobWrapper'],
  ['8-extras', 'Sidekiq::ActiveJob::Wrapper'],
])('with the gems of %s', (gemSet, wrapper) => {
  const ruby = new RubySidekiq(gemSet, redis);

  test('a worker runs what perform_later enqueued', async () => {
    const jid = await ruby.run(`${RAILS}
      ThumbnailJob.perform_later(
        Crm::User.new("a b/é"), 2**62 + 1, [:small, {"x" => {y: 1}}, {z: 2}.with_indifferent_access],
        at: Time.utc(2030, 1, 2, 3, 4, 5), zoned: Time.utc(2030).in_time_zone("Tokyo"), on: Date.new(2030, 1, 2),
        price: BigDecimal("9.99"), wait: 2.minutes, kind: Crm::User
      ).provider_job_id`);
    expect(JSON.parse((await redis.client.lindex('queue:pillion', 0))!).class).toBe(wrapper);

    const runs = [];
    const Worker = defineWorker(
      function (user, ...rest) {
        runs.push([this.jid, ActiveJob.parseGlobalId(user), ...rest]);
      },
      { name: 'ThumbnailJob' },
    );
    await createInstance({ redis: redis.url, workers: [Worker] }).start();
    await eventually(() => runs.length > 0);
    expect(runs[0]).toEqual([
      jid,
      { app: 'shop', model: 'Crm::User', id: 'a b/é' },
      2n ** 62n + 1n,
      ['small', { x: { y: 1 } }, { z: 2 }],
      {
        at: '2030-01-02T03:04:05.000000000Z',
        zoned: '2030-01-01T09:00:00.000000000+09:00',
        on: '2030-01-02',
        price: '9.99',
        wait: 120,
        kind: 'Crm::User',
      },
    ]);
  });

  itWithProcess(gemSet, 'Ruby runs what remoteWorker enqueued, at once and scheduled', async () => {
    const pillion = createInstance({ redis: redis.url, workers: [defineWorker(() => {})] });
    const ReportingJob = remoteWorker('ReportingJob', { activeJob: true }).via(pillion);
    const user = (id) => ActiveJob.globalId({ app: 'shop', model: 'Crm::User', id });
    const named = ActiveJob.keywords({ plan: ActiveJob.symbol('pro'), at: ActiveJob.time(new Date(1500)) });
    const jid = await ReportingJob.performAsync(user('a b/é+'), { size: 3 }, named);
    await Promise.all([ruby.start({ boot: RAILS }), pillion.start()]);
    expect(await nextReport()).toEqual({
      model: 'Crm::User',
      id: 'a b/é+',
      settings: [3, 3],
      plan: ':pro',
      at: 1.5,
      jid,
    });

    await ReportingJob.performIn(0.1, user(2n ** 63n), {}, ActiveJob.keywords({ plan: 'free' }));
    expect(await nextReport()).toMatchObject({ id: '9223372036854775808', plan: '"free"', at: null });
  });

  itWithProcess(gemSet, 'Ruby shows and takes back a job that failed in Pillion', async () => {
    await ruby.run(`${RAILS}
      ReportingJob.set(queue: "pillion").perform_later(Crm::User.new(7), {size: 1}, plan: :pro); nil`);
    const fail = () => Promise.reject(new Error('not ported yet'));
    const Worker = defineWorker(fail, { name: 'ReportingJob', retryQueue: 'default', retryIn: () => 3600 });
    await createInstance({ redis: redis.url, workers: [Worker] }).start();
    await entriesOf(redis, 'retry');

    const shown = await ruby.run('Sidekiq::RetrySet.new.first.then { |job| job.retry; job.display_class }');
    expect(shown).toBe('ReportingJob');
    await ruby.start({ boot: RAILS });
    expect(await nextReport()).toMatchObject({ id: '7', settings: [1, null], plan: ':pro' });
  });
});
