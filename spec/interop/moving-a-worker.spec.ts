import path from 'node:path';
import { readPage } from '../docs/markdown';
import { checkout, createInstance, defineWorker, eventually, startPillion, useRedis } from '../support';
import { itWithProcess, RubySidekiq } from '../support/ruby';
import { makeDue } from './support';

const redis = useRedis();
const ruby = new RubySidekiq('8-extras', redis);

const NAME = 'Projects::CleanupWorker';
const [toNode, toRuby] = readPage(path.join(checkout, 'docs/production.md'))
  .blocks.filter(({ code }) => code.startsWith('pillion jobs move'))
  .map(({ code }) => code.trim().split('\n'));

async function follow(commands: string[]) {
  for (const command of commands) {
    const child = startPillion({ args: command.split(' ').slice(1), env: { REDIS_URL: redis.url } });
    expect({ ...(await child.exited), output: child.output }).toMatchObject({ code: 0 });
  }
}

const RECORD = 'Sidekiq.redis { |redis| redis.rpush("ran", number) }';

describe.each([
  {
    kind: 'a Sidekiq job',
    activeJob: false,
    boot: `module Projects; class CleanupWorker; include Sidekiq::Job; def perform(number) = ${RECORD}; end; end`,
    enqueue: `${NAME}.perform_async(1); ${NAME}.perform_in(3600, 2)`,
  },
  {
    kind: 'an Active Job that retries itself',
    activeJob: true,
    boot: `
      require "active_support/all"
      require "active_job"
      ActiveJob::Base.queue_adapter = :sidekiq
      module Projects
        class CleanupWorker < ActiveJob::Base
          retry_on ArgumentError, wait: 0
          def perform(number) = executions == 1 ? raise(ArgumentError) : ${RECORD}
        end
      end`,
    enqueue: `${NAME}.perform_later(1); ${NAME}.set(wait: 3600).perform_later(2)`,
  },
])('the commands in docs/production.md move $kind', ({ activeJob, boot, enqueue }) => {
  test('to Node.js', async () => {
    await ruby.run(`${boot}; ${enqueue}; nil`);
    await follow(toNode);
    await makeDue(redis, 'schedule');

    const ran = [];
    const Worker = defineWorker((number) => ran.push(number), { name: NAME });
    await createInstance({ redis: redis.url, workers: [Worker] }).start();
    await eventually(() => expect(new Set(ran)).toEqual(new Set([1, 2])));
  });

  itWithProcess('8-extras', 'back to Ruby', async () => {
    const Worker = defineWorker(() => {}, { name: NAME, activeJob, deduplicate: 'until_executed' });
    const enqueuer = Worker.via(createInstance({ redis: redis.url }));
    await enqueuer.performAsync(1);
    await enqueuer.performIn(3600, 2);
    await follow(toRuby);
    await makeDue(redis, 'schedule');

    await ruby.start({ boot: `${boot}; Thread.new { promote_due_jobs while sleep(0.2) }` });
    await eventually(async () => expect(new Set(await redis.client.lrange('ran', 0, -1))).toEqual(new Set(['1', '2'])));
  });
});
