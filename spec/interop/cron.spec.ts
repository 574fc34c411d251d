import { CronExpression } from '../../src/cron/expression/cron-expression';
import { claimStep } from '../../src/cron/entry-store';
import { listCronEntries, setCronStatus } from '../../src/cron/operations';
import { loadSchedule } from '../../src/cron/schedule';
import { registry } from '../../src/worker/registry';
import { cronWorker, dailyAt, EVERY_SECOND, instance, jobsIn, redisNow, started } from '../cron/support';
import { eventually, useRedis } from '../support';
import { itWithProcess, RubySidekiq } from '../support/ruby';

const redis = useRedis();
const sidekiq = new RubySidekiq('8-extras', redis);
const ruby = (code, input?) => sidekiq.run(`require "sidekiq-cron"\nJob = Sidekiq::Cron::Job\n${code}`, input);

const Report = cronWorker('Report');
const Clock = cronWorker('Clock', { cron: EVERY_SECOND, queue: 'clock' });
const workers = [Report, Clock];

const scheduleOf = (entry = {}) => ({
  report: { class: 'Report', cron: `${EVERY_SECOND} UTC`, queue: 'cronjob', args: [1], ...entry },
});
const loadInRuby = (schedule) => ruby('Job.load_from_hash!(input, source: "schedule")', schedule);
const claims = () => redis.client.zrange('cron_job:default:report:enqueued', 0, -1);
// Ruby writes no context.
const isPillions = (job) => 'correlation_id' in job;

async function ticksPass() {
  await redis.client.del('queue:clock');
  await eventually(async () => (await redis.client.llen('queue:clock')) >= 2);
}

describe('a schedule that sidekiq-cron loads too', () => {
  describe.each([{}, { namespace: 'unknown_to_ruby' }])('with %j', (entry) => {
    itWithProcess('8-extras', 'fires once for each tick, whichever is first', async () => {
      const pillion = instance(redis, { workers, schedule: scheduleOf(entry) });
      const process = await sidekiq.start({
        boot: `require "sidekiq-cron"
        Sidekiq::Cron.configuration.cron_schedule_file = ${JSON.stringify(pillion.settings.current.cronFile)}
        Sidekiq::Cron.configuration.cron_poll_interval = 0 # Its own rounds are seconds apart.
        poller = Sidekiq::Cron::Poller.new(Sidekiq.default_configuration)
        Thread.new { loop { poller.enqueue; Sidekiq.redis { _1.incr("polls") }; sleep 0.1 } }`,
      });
      const countBy = async (fromPillion) =>
        (await jobsIn(redis)).filter((job) => isPillions(job) === fromPillion).length;
      await eventually(async () => (await countBy(false)) >= 1);

      // Pillion is the quicker, so every other tick is held back until Ruby has claimed it.
      let turn = 0;
      pillion.clientMiddleware.add({
        name: 'TakeTurns',
        appliesTo: ({ name }) => name === 'Report',
        async call(job, next) {
          const member = job.steps[0].args[4];
          if (turn++ % 2)
            await eventually(async () => (await claims()).includes(member), { timeout: 3000 }).catch(() => {});
          await next();
        },
      });
      await pillion.start();
      const before = await countBy(false);
      await eventually(async () => (await countBy(true)) >= 2 && (await countBy(false)) >= before + 2);
      await pillion.close();

      // Ruby's claim and push are two commands, so it is stopped between rounds.
      await redis.client.hset('cron_job:default:report', 'status', 'disabled');
      const polls = Number(await redis.client.get('polls'));
      await eventually(async () => Number(await redis.client.get('polls')) > polls + 1);
      await process.stop('SIGKILL');

      // Ruby claims one tick without a job when it first loads an entry.
      const ticks = (await claims()).map((member) => Date.parse(member));
      expect(await jobsIn(redis)).toHaveLength(new Set(ticks).size - 1);
      expect((await jobsIn(redis)).map(({ args }) => args)).toEqual(ticks.slice(1).map(() => [1]));
    });
  });

  it("has only its :enqueued set written, and Ruby's poller then skips the tick", async () => {
    const tick = (await redisNow(redis)) - 2000;
    const schedule = scheduleOf({ cron: dailyAt(tick) });
    await loadInRuby(schedule);
    await (await started(redis, { workers, schedule })).close();
    await redis.client.del('cron_job:default:report:enqueued');
    await redis.client.hset('pillion:cron:entry:report', 'cursor', tick - 1000);
    const hash = await redis.client.hgetall('cron_job:default:report');

    await started(redis, { workers: [Report], schedule });
    await eventually(async () => expect(await jobsIn(redis)).toHaveLength(1));
    expect(await ruby('Job.find("report").should_enqueue?(Time.at(input + 5))', tick / 1000)).toBe(false);
    expect(await redis.client.hgetall('cron_job:default:report')).toEqual(hash);
    expect(await redis.client.exists('cron_job:default:report:jid_history')).toBe(0);
    expect(await redis.client.ttl('cron_job:default:report:enqueued')).toBe(-1);
  });

  it('is not fired again by Ruby in the hour that clocks repeat', async () => {
    const cron = '30 1 * * * America/New_York';
    const pillion = instance(redis, { schedule: scheduleOf({ cron }) });
    await loadInRuby(scheduleOf({ cron }));
    const [entry] = await loadSchedule(pillion, registry.runnable([Report]));
    const at = Date.parse('2025-11-02T05:30Z');
    const step = claimStep(entry, { at, echo: new CronExpression(cron).echoOf(at), isShareable: true }, () => {});
    await pillion.client.enqueue({ worker: entry.job.worker, prepare: (job) => job.atPush(step) }, []);

    const moments = [0, 1, 25].map((hours) => at / 1000 + hours * 3600 + 5);
    const fires = await ruby('input.map { Job.find("report").should_enqueue?(Time.at(_1)) }', moments);
    expect(fires).toEqual([false, false, true]);
  });

  it("honours Ruby's status", async () => {
    await loadInRuby(scheduleOf());
    await ruby('Job.find("report").disable!');
    const pillion = await started(redis, { workers, schedule: scheduleOf() });
    await ticksPass();
    expect(await jobsIn(redis)).toEqual([]);
    expect((await listCronEntries(pillion))[1]).toMatchObject({ firedBy: 'both', status: 'disabled' });
    await expect(setCronStatus(pillion, 'report', 'enabled')).rejects.toThrow('sidekiq-cron has it disabled');

    await ruby('Job.find("report").enable!');
    await eventually(async () => (await jobsIn(redis)).length > 0);
    await expect(setCronStatus(pillion, 'report', 'disabled')).rejects.toThrow('goes on firing it');
  });

  it("shows Ruby's last run", async () => {
    const schedule = { rails: { class: 'RecordingJob', cron: '@yearly' } };
    await loadInRuby(schedule);
    await ruby('Job.find("rails").enqueue!(Time.utc(2026, 5, 4, 3, 2, 1))');
    const [entry] = await listCronEntries(instance(redis, { schedule }));
    expect(entry).toMatchObject({ firedBy: 'ruby', isLive: true, lastRun: new Date('2026-05-04T03:02:01Z') });
  });

  it.each(['~ * * * * UTC', '0 0 * * mon%2 UTC'])('cannot be %j, which Ruby may read otherwise', async (cron) => {
    await loadInRuby(scheduleOf({ cron }));
    await expect(started(redis, { workers, schedule: scheduleOf({ cron }) })).rejects.toThrow('a cron without ~ or %');
  });

  it('must state its time zone and queue, also when Ruby loads it later', async () => {
    const schedule = scheduleOf({ cron: EVERY_SECOND, queue: undefined });
    const running = await started(redis, { workers, schedule });
    await loadInRuby(schedule);
    const message = 'Give it a time zone after its cron and a queue';
    await expect(started(redis, { workers, schedule })).rejects.toThrow(message);

    await eventually(() => running.said(message).length > 0);
    await redis.client.del('queue:cronjob');
    await ticksPass();
    expect(await jobsIn(redis)).toEqual([]);
  });
});

it("gives expressions the same ticks as sidekiq-cron's parser", async () => {
  const expressions = [
    ['5/15 * * * *', '2/17 */5 * * *', '/20 22-2 * * *', '*/90 0-24/5 * * *', '10,40 5 4 * * *', '@weekly', '@noon'],
    ['0 0 L * *', '0 0 -3 * *', '0 0 -7-L * *', '0 0 25-L * *', '0 0 */10 */2 *', '0 0 31 * *', '0 0 1 nov-feb *'],
    ['0 0 * * mon#2,fri#L', '0 0 * * 5-7', '0 0 * * fri-mon', '0 0 * * */2', '0 0 * * 1-5/2', '0 0 * * 7#1'],
    ['0 0 13 * fri', '0 0 */2 * mon', '0 0 1-31 * mon', '0 0 1 * 0-6', '0 0 1-7 * mon&', '0 0 L * sun#1'],
    ['0 0 * * fri#-2', '0 0 * * 0#-5,1', '0 9 * * tue%2', '0 9 * * sun%3+2,mon%2+1', '0 0 1 * sat%4'],
    ['every second', 'every 30 seconds', 'every minute', 'every 5 minutes', 'every 10m', 'every hour', 'every 6 hours'],
    ['every hour at minute 15', 'every 2 hours on minute 5 and 35', 'every day', 'every 3 days at 4am', 'every week'],
    ['every day at five', 'every day at noon', 'every day at midnight', 'every day at 12am', 'every day at 12:15 pm'],
    ["every day at six o'clock", 'every day at five pm', 'every day at 8:30, 12:30 and 18:30', 'every weekday at 9'],
    ['every Monday', 'every tue and thursday at 17:45', 'every monday to friday at 7am', 'every Fri-Sun at 18:00'],
    ['every week on monday at 18:23', 'every month', 'every 3 months', 'every month on day 2 at 10:00', 'every year'],
    ['every month on the 1st and 15th', 'every first of the month at 6', 'every last of the month at 23:00'],
  ]
    .flat()
    .map((text, index) => `${text} ${['UTC', 'Asia/Kathmandu', '-03:30'][index % 3]}`);
  const from = Date.UTC(2027, 0, 1);
  const fugit = await ruby(
    'input[1].to_h { [_1, Fugit.do_parse_cronish(_1).next(Time.at(input[0])).take(10).map { |t| t.to_i * 1000 }] }',
    [from / 1000, expressions],
  );
  for (const text of expressions) {
    const expression = new CronExpression(text);
    let time = from;
    const ticks = Array.from({ length: 10 }, () => (time = expression.next(time)));
    expect({ text, ticks }).toEqual({ text, ticks: fugit[text] });
  }
});
