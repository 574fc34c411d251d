import { createInstance, defineWorker, eventually, useRedis } from '../support';
import { jobWith, NOT_JOBS, WRONG_FIELDS } from '../support/bad-entries';
import { RubySidekiq, SIDEKIQ_VERSIONS } from '../support/ruby';

const redis = useRedis();
const WRAPPER = 'ActiveJob::QueueAdapters::SidekiqAdapter::JobWrapper';
const ODD_SHAPES = [
  '"args":[],"encrypt":true',
  `"class":"${WRAPPER}","wrapped":"A","args":[]`,
  `"class":"${WRAPPER}","args":["ActionMailer::DeliveryJob"]`,
  `"class":"${WRAPPER}","wrapped":"ActionMailer::MailDeliveryJob","args":[{"arguments":[]}]`,
];

// Gives the first line of each error, from the lists, from each job's own page, and from the poller's work on each job.
const READ_EVERYTHING = `
  browser = WebBrowser.new
  sets = {"retries" => Sidekiq::RetrySet.new, "scheduled" => Sidekiq::ScheduledSet.new, "morgue" => Sidekiq::DeadSet.new}
  sets.flat_map do |page, set|
    paths = ["/#{page}?count=10000"] + set.map { |job| "/#{page}/#{job.score}-#{job.jid}" }.grep(/\\A[\\w.\\/-]+\\z/)
    problems = paths.map { |path| browser.visit(path) }.select { |seen| seen[:status] == 500 }.map { |seen| seen[:body].lines.first }
    problems + set.filter_map do |job|
      Sidekiq::Client.push(Sidekiq.load_json(job.value)) && nil
    rescue => error
      error.message
    end
  end`;

it.each(SIDEKIQ_VERSIONS)(
  'Sidekiq %s renders and can promote whatever Pillion stores of bad entries',
  async (version) => {
    const readByRuby = /^"(jid|queue|retry_.*|error_.*|.*at|tags|encrypt|wrapped|display_class|bid)":/;
    const fields = [...WRONG_FIELDS.filter((field) => readByRuby.test(field)), ...ODD_SHAPES];
    const entries = ['Retried', 'Buried', 'Unknown'].flatMap((name) =>
      fields.map((field, n) => jobWith(name, `${name}${n}`, field)),
    );
    await redis.client.lpush('queue:pillion', ...NOT_JOBS, ...entries, '{"class":"Unknown","args":[]}');
    const fail = () => Promise.reject(new Error('boom'));
    const workers = [defineWorker(fail, { name: 'Retried' }), defineWorker(fail, { name: 'Buried', retry: 0 })];
    const pillion = createInstance({ redis: redis.url, workers, scheduler: false });
    await pillion.start();
    await eventually(async () => {
      const sizes = await Promise.all(['retry', 'schedule', 'dead'].map((set) => redis.client.zcard(set)));
      expect(sizes[0] + sizes[1] + sizes[2]).toBe(NOT_JOBS.length + entries.length + 1);
    });
    await pillion.close();
    expect([...new Set(await new RubySidekiq(version, redis).run(READ_EVERYTHING))]).toEqual([]);
  },
  180_000,
);
