import os from 'node:os';
import { eventually, startRedis } from '../support';
import { RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';
import { entriesOf, openPillion, startCli } from './support';

const HOSTILE_TEXT = '<script>Zoë</script>';
const INVALID_ENTRIES = ['null', '{"class":', Buffer.from([0xff, 0xfe])];

// Pillion publishes its figures on a timer, so one process is set to work and every version looks at it.
const redis = {} as Awaited<ReturnType<typeof startRedis>>;
let cli: ReturnType<typeof startCli>;
let endlessJid: string;

beforeAll(async () => {
  const { url, client } = await startRedis();
  Object.assign(redis, { url, client });
  const pillion = openPillion(redis);
  const push = (name, args, fields = {}) => pillion.push({ class: name, args, queue: 'pillion', ...fields });

  endlessJid = await push('EndlessWorker', [2n ** 63n - 1n]);
  for (let n = 0; n < 5; n++) await push('QuickWorker', [n]);
  // Its count makes the next retry hours away.
  await push('BrokenWorker', [`${HOSTILE_TEXT}😀`], { backtrace: true, retry_count: 10, failed_at: Date.now() });
  await push('BrokenWorker', [`${HOSTILE_TEXT}😀`], { backtrace: true, retry: 0 });
  await push('QuickWorker', [HOSTILE_TEXT], { at: new Date(Date.now() + 3_600_000) });
  await push('QuickWorker', [HOSTILE_TEXT], { queue: 'unserved' });
  await client.lpush('queue:pillion', ...INVALID_ENTRIES);

  cli = await startCli(redis, '-q', 'pillion,3', '-q', 'spare', '-c', '4', '-g', 'billing').ready();
  await entriesOf(redis, 'dead', 1 + INVALID_ENTRIES.length);
  await entriesOf(redis, 'retry');
  await eventually(async () => (await client.get('stat:processed')) === '7');
  await eventually(async () => (await client.hget((await client.srandmember('processes'))!, 'busy')) === '1');
});

describe.each(SIDEKIQ_VERSIONS)('Pillion as Sidekiq %s sees it', (version) => {
  const ruby = new RubySidekiq(version, redis);
  const expectInRuby = async (code, expected) => expect(await ruby.run(code)).toMatchObject(expected);

  it('is a process', async () => {
    await expectInRuby(
      `Sidekiq::ProcessSet.new.map do |process|
        %w[hostname pid tag concurrency busy].to_h { |field| [field, process[field]] }.merge(
          queues: process.queues, quiet: process.stopping?, has_memory: process["rss"] > 10_000,
          recent: %w[started_at beat].all? { |field| (Time.now.to_f - process[field]).abs < 600 })
      end`,
      [
        {
          hostname: os.hostname(),
          pid: cli.pid,
          tag: 'billing',
          concurrency: 4,
          busy: 1,
          queues: ['pillion', 'spare'],
          quiet: false,
          has_memory: true,
          recent: true,
        },
      ],
    );
  });

  it('has running work', async () => {
    await expectInRuby(
      `Sidekiq::WorkSet.new.map do |_process, _thread, work|
        queue, job, since = work.is_a?(Hash) ? work.values_at("queue", "payload", "run_at") : [work.queue, work.job, work.run_at]
        [queue, job["jid"], job["args"].inspect, (Time.now.to_f - since.to_f).abs < 600]
      end`,
      [['pillion', endlessJid, '[9223372036854775807]', true]],
    );
  });

  it('adds to the statistics', async () => {
    await expectInRuby(
      `stats, history = Sidekiq::Stats.new, Sidekiq::Stats::History.new(2)
      %i[processed failed enqueued scheduled_size retry_size dead_size processes_size workers_size]
        .to_h { |name| [name, stats.public_send(name)] }
        .merge(history: [history.processed.values.sum, history.failed.values.sum])`,
      {
        processed: 7,
        failed: 2,
        history: [7, 2],
        enqueued: 1,
        scheduled_size: 1,
        retry_size: 1,
        dead_size: 1 + INVALID_ENTRIES.length,
        processes_size: 1,
        workers_size: 1,
      },
    );
  });

  it('has execution metrics for each class', async () => {
    await expectInRuby(
      `query = Sidekiq::Metrics::Query.new
      histograms = query.for_job("QuickWorker").job_results["QuickWorker"].hist
      query.top_jobs.job_results.transform_values(&:totals).merge(timed: histograms.values.flatten.sum)`,
      { QuickWorker: { p: 5 }, BrokenWorker: { p: 2, f: 2 }, timed: 5 },
    );
  });

  it('renders on every page of the Web UI', async () => {
    const pages = await ruby.crawl();
    const bodies = (pattern) => pages.filter(({ path }) => pattern.test(path)).map(({ body }) => body);
    const escaped = expect.stringMatching(/&lt;script&gt;Zoë/);

    expect(pages.filter(({ status }) => status !== 200)).toEqual([]);
    expect(pages.filter(({ body }) => body.includes(HOSTILE_TEXT))).toEqual([]);
    expect(bodies(/^\/busy$/)).toEqual([expect.stringMatching(/billing[^]*EndlessWorker[^]*9223372036854775807/)]);
    expect(bodies(/^\/queues$/)).toEqual([expect.stringContaining('unserved')]);
    expect(bodies(/^\/queues\/unserved$/)).toEqual([escaped]);
    expect(bodies(/^\/scheduled/)).toEqual([escaped, escaped]);
    expect(bodies(/^\/retries/)).toEqual([escaped, escaped]);
    expect(bodies(/^\/retries\//)).toEqual([expect.stringMatching(/RangeError[^]*workers\.js:\d+/)]);
    expect(bodies(/^\/morgue\//).filter((body) => /workers\.js:\d+/.test(body))).toHaveLength(1);
    expect(bodies(/^\/morgue\//).filter((body) => body.includes('InvalidEntry'))).toHaveLength(INVALID_ENTRIES.length);
    expect(bodies(/^\/metrics$/)).toEqual([expect.stringContaining('QuickWorker')]);
    expect(bodies(/^\/metrics\/QuickWorker$/)).toHaveLength(1);
    expect(JSON.parse((await ruby.visit('/stats')).body).sidekiq).toMatchObject({ busy: 1, processes: 1, retries: 1 });
  });
});
