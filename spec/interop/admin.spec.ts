import { Admin } from 'pillion/admin';
import { eventually, useRedis } from '../support';
import { defineWorker } from '../support/instance';
import { itWithProcess, RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';
import { AWKWARD_JSON, AWKWARD_RUBY, entriesOf, openPillion } from './support';

const redis = useRedis();

async function recorded(count: number) {
  await eventually(async () => (await redis.client.llen('ruby:ran')) === count, { timeout: 30_000 });
  return (await redis.client.lrange('ruby:ran', 0, -1)).map((entry) => JSON.parse(entry).args);
}

describe.each(SIDEKIQ_VERSIONS)('the admin API beside Sidekiq %s', (version) => {
  const ruby = new RubySidekiq(version, redis);

  itWithProcess(version, 'moves compressed, deduplicated jobs to a queue where plain Ruby runs them', async () => {
    const pillion = openPillion(redis);
    const deduplicate = { strategy: 'until_executed', includingScheduled: true } as const;
    const Leaving = defineWorker(() => {}, { name: 'RecordingJob', deduplicate }).via(pillion);
    const text = 'é'.repeat(100_000);
    await Leaving.performAsync(2n ** 63n - 1n, text);
    await Leaving.performIn(3600, 1, text);
    expect(await redis.client.lindex('queue:pillion', 0)).toMatch(/"compressed":true/);
    expect(await redis.client.keys('pillion:duplicate:*')).toHaveLength(2);

    const { jobs } = new Admin(pillion);
    expect((await jobs.move({ in: 'waiting', filter: { class: 'RecordingJob' } }, 'default')).changed).toBe(2);
    expect(await redis.client.keys('pillion:duplicate:*')).toEqual([]);
    expect((await entriesOf(redis, 'schedule'))[0]).not.toMatch(/idempotency_key|compressed/);
    await jobs.runNow({ in: 'scheduled' });
    await ruby.start();
    expect(new Set(await recorded(2))).toEqual(new Set([`[1,"${text}"]`, `[9223372036854775807,"${text}"]`]));
  });

  itWithProcess(version, "kills and retries Ruby's jobs, and lists and quiets its process", async () => {
    await ruby.run(`RecordingJob.perform_in(3600, *${AWKWARD_RUBY})`);
    await redis.client.zadd('schedule', 4e9, 'null');
    const { jobs, processes, queues } = new Admin(openPillion(redis));
    await jobs.kill({ in: 'scheduled' });
    expect(await ruby.run('require "sidekiq/api"; Sidekiq::DeadSet.new.map(&:klass).sort')).toEqual([
      'Pillion::InvalidEntry',
      'RecordingJob',
    ]);
    await ruby.start();
    await jobs.retry({ in: 'dead' });
    expect(await recorded(1)).toEqual([AWKWARD_JSON]);

    await eventually(async () =>
      expect(await processes.list()).toMatchObject([{ runtime: 'ruby', queues: ['default'], quiet: false }]),
    );
    expect(await queues.list()).toMatchObject([{ name: 'default', processes: { pillion: 0, ruby: 1 } }]);
    await processes.quiet((await processes.list())[0].identity);
    await eventually(async () => (await processes.list())[0].quiet, { timeout: 45_000 });
  });
});
