import { remoteWorker } from 'pillion';
import { eventually, useRedis } from '../support';
import { itWithProcess, RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';
import { AWKWARD_ARGS, AWKWARD_JSON, entriesOf, makeDue, openPillion } from './support';

const redis = useRedis();
const RecordingJob = remoteWorker<any[]>('RecordingJob');
const FailingJob = remoteWorker<[message: string]>('FailingJob');
const args = AWKWARD_JSON.replace('1.0', '1');

function recorded(count) {
  return eventually(async () => {
    const entries = await redis.client.lrange('ruby:ran', 0, -1);
    expect(entries.length).toBe(count);
    return entries.map((entry) => JSON.parse(entry));
  });
}

describe.each(SIDEKIQ_VERSIONS)('jobs for Sidekiq %s', (version) => {
  const ruby = new RubySidekiq(version, redis);

  itWithProcess(version, 'runs a job with its arguments intact', async () => {
    await ruby.start();
    const jid = await RecordingJob.via(openPillion(redis)).performAsync(...AWKWARD_ARGS);

    expect(await recorded(1)).toEqual([{ jid, args }]);
  });

  itWithProcess(version, 'runs each job of a bulk once', async () => {
    await ruby.start();
    const jids = await RecordingJob.via(openPillion(redis)).performBulk(Array.from({ length: 1200 }, (_, n) => [n]));

    const argsByJid = Object.fromEntries((await recorded(1200)).map(({ jid, args }) => [jid, args]));
    expect(argsByJid).toEqual(Object.fromEntries(jids.map((jid, n) => [jid, `[${n}]`])));
  });

  itWithProcess(version, 'promotes and runs a scheduled job when it is due, and leaves a later one', async () => {
    const job = RecordingJob.via(openPillion(redis));
    const later = new Date(Date.now() + 3_600_000);
    await job.performAt(later);
    const jid = await job.performIn(0.2, ...AWKWARD_ARGS);
    await ruby.start();

    await eventually(async () => {
      await ruby.run('promote_due_jobs');
      expect(await redis.client.zcard('schedule')).toBe(1);
    });
    expect(await recorded(1)).toEqual([{ jid, args }]);
    expect(await ruby.run('Sidekiq::ScheduledSet.new.first.at.to_f')).toBeCloseTo(later.getTime() / 1000, 2);
  });

  itWithProcess(version, 'retries and buries a job as its options say', async () => {
    await ruby.start({ queues: ['default', 'second-try'] });
    const job = FailingJob.via(openPillion(redis));
    const jid = await job.set({ retry: 1, retryQueue: 'second-try', backtrace: 2 }).performAsync('Échec 😀');

    const [retry] = await entriesOf(redis, 'retry');
    expect(JSON.parse(retry)).toMatchObject({ jid, queue: 'second-try', error_message: 'Échec 😀', retry_count: 0 });

    await makeDue(redis, 'retry');
    await ruby.run('promote_due_jobs');
    await entriesOf(redis, 'dead');
    const dead = await ruby.run(
      'Sidekiq::DeadSet.new.map { |job| [job.jid, job["retry_count"], job.error_backtrace.size] }',
    );
    expect(dead).toEqual([[jid, 1, 2]]);
  });

  it('shows the true latency of a queue, also for a job enqueued on a whole second', async () => {
    const enqueuedAt = Math.floor(Date.now() / 1000) - 90;
    const clock = jest.spyOn(Date, 'now').mockReturnValue(enqueuedAt * 1000);
    await RecordingJob.via(openPillion(redis))
      .performAsync()
      .finally(() => clock.mockRestore());

    const { now, latencies, times } = await ruby.run(`
      queue = Sidekiq::Queue.new
      latencies = [queue.latency, Sidekiq::Stats.new.default_queue_latency, queue.first.latency]
      {now: Time.now.to_f, latencies: latencies, times: [queue.first.created_at.to_i, queue.first.enqueued_at.to_i]}
    `);
    expect(times).toEqual([enqueuedAt, enqueuedAt]);
    for (const latency of latencies) {
      expect(latency).toBeGreaterThan(89.9);
      expect(latency).toBeLessThan(now - enqueuedAt + 0.1);
    }
  });

  it('counts the latency of a job that Pillion promoted from when it was promoted', async () => {
    await ruby.run('RecordingJob.set("created_at" => Time.now.to_f - 5000).perform_in(3600)');
    const before = Date.now() / 1000;
    await makeDue(redis, 'schedule');
    await openPillion(redis, { queues: ['pillion'] }).start();
    await eventually(async () => (await redis.client.llen('queue:default')) === 1);

    const [names, latency] = await ruby.run('[Sidekiq::Queue.all.map(&:name), Sidekiq::Queue.new.latency]');
    expect(names).toContain('default');
    expect(latency).toBeGreaterThan(0);
    expect(latency).toBeLessThan(Date.now() / 1000 - before + 0.1);
  });
});
