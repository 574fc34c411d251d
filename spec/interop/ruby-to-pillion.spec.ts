import { ApplicationWorker, worker } from 'pillion';
import { eventually, useRedis } from '../support';
import { itWithProcess, RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';
import { AWKWARD_ARGS, AWKWARD_JSON, AWKWARD_RUBY, entriesOf, makeDue, openPillion } from './support';

const redis = useRedis();
const metadata = { featureCategory: 'interop', urgency: 'low', idempotent: true } as const;
let ran: { jid: string; args: unknown[] }[];
let broken: boolean;

@worker({ name: 'Node::ImportWorker', ...metadata })
class ImportWorker extends ApplicationWorker {
  perform(...args) {
    ran.push({ jid: this.jid, args });
    if (broken) throw new RangeError('Échec 😀');
  }
}

beforeEach(() => {
  ran = [];
  broken = false;
});

const serve = (options = {}) => openPillion(redis, { workers: [ImportWorker], ...options }).start();
const job = (fields: string) => `{"class" => "Node::ImportWorker", "queue" => "pillion", ${fields}}`;

describe.each(SIDEKIQ_VERSIONS)('jobs from Sidekiq %s', (version) => {
  const ruby = new RubySidekiq(version, redis);
  const push = (fields = '') => ruby.run(`Sidekiq::Client.push(${job(`"args" => ${AWKWARD_RUBY}, ${fields}`)})`);
  const ranTimes = (jid, times) =>
    eventually(() => expect(ran).toEqual(Array.from({ length: times }, () => ({ jid, args: AWKWARD_ARGS }))));

  it('runs a job with its arguments intact', async () => {
    await serve();
    const jid = await push();

    await eventually(() => expect(ran).toEqual([{ jid, args: AWKWARD_ARGS }]));
  });

  it('runs each job of a bulk once', async () => {
    await serve();
    const jids = await ruby.run(`Sidekiq::Client.push_bulk(${job('"args" => Array.new(2500) { |n| [n] }')})`);

    await eventually(() => ran.length >= 2500);
    expect(ran.toSorted((a, b) => Number(a.args[0]) - Number(b.args[0]))).toEqual(
      jids.map((jid, n) => ({ jid, args: [n] })),
    );
  });

  it('runs a scheduled job when it is due, and leaves a later one', async () => {
    await serve();
    const later = await push('"at" => Time.now.to_f + 3600');
    await ranTimes(await push('"at" => Time.now.to_f + 0.3'), 1);

    expect(await ruby.run('Sidekiq::ScheduledSet.new.map(&:jid)')).toEqual([later]);
  });

  it('puts a failed job where Ruby can read, promote and revive it, with its payload intact', async () => {
    broken = true;
    await serve({ scheduler: false });
    const jid = await push('"retry" => 1, "backtrace" => true, "tenant" => {"id" => 2**62 + 1}');
    const inspect = (set) =>
      ruby.run(`
        job = Sidekiq::${set}.new.first
        job.item.slice("jid", "retry_count", "error_class", "error_message")
          .merge(tenant: job["tenant"]["id"].to_s, backtrace: job.error_backtrace.join, wait: job.at - Time.now)
      `);
    const failure = { jid, error_class: 'RangeError', error_message: 'Échec 😀', tenant: String(2n ** 62n + 1n) };

    expect(await entriesOf(redis, 'retry')).toEqual([expect.stringContaining(AWKWARD_JSON)]);
    const retry = await inspect('RetrySet');
    expect(retry).toMatchObject({ ...failure, retry_count: 0, backtrace: expect.stringContaining('perform') });
    expect(retry.wait).toBeGreaterThan(0);
    expect(retry.wait).toBeLessThan(25);

    await makeDue(redis, 'retry');
    await ruby.run('promote_due_jobs');
    expect(await entriesOf(redis, 'dead')).toEqual([expect.stringContaining(AWKWARD_JSON)]);
    expect(await inspect('DeadSet')).toMatchObject({ ...failure, retry_count: 1 });

    broken = false;
    await ruby.run('Sidekiq::DeadSet.new.retry_all');
    await ranTimes(jid, 3);
    expect(await redis.client.exists('retry', 'dead')).toBe(0);
  });

  itWithProcess(version, 'carries on the retries of a job that first failed in Ruby', async () => {
    const sidekiq = await ruby.start({ queues: ['pillion'] });
    const jid = await push('"retry" => 1');
    const [first] = await entriesOf(redis, 'retry');
    await sidekiq.stop();
    expect(JSON.parse(first)).toMatchObject({ error_class: 'NameError', retry_count: 0 });

    broken = true;
    await makeDue(redis, 'retry');
    await serve();

    const [dead] = await entriesOf(redis, 'dead');
    const { failed_at } = JSON.parse(first);
    expect(JSON.parse(dead)).toMatchObject({ jid, error_class: 'RangeError', retry_count: 1, failed_at });
    await ranTimes(jid, 1);
  });

  itWithProcess(version, "promotes Ruby's scheduled jobs and retries for Ruby to run", async () => {
    await serve();
    await ruby.start({ boot: 'Sidekiq::Scheduled::Poller.class_eval { def start = nil }' });
    const jid = await ruby.run(`FailingJob.perform_async("no"); RecordingJob.perform_in(0.3, *${AWKWARD_RUBY})`);

    const recorded = await eventually(async () => (await redis.client.lpop('ruby:ran')) ?? false);
    expect(JSON.parse(recorded as string)).toEqual({ jid, args: AWKWARD_JSON });

    await entriesOf(redis, 'retry');
    await makeDue(redis, 'retry');
    await eventually(async () => {
      const [retry] = await entriesOf(redis, 'retry');
      expect(JSON.parse(retry)).toMatchObject({ class: 'FailingJob', retry_count: 1 });
    });
  });
});
