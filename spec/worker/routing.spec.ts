import { CronjobWorker, Pillion, remoteWorker, worker } from 'pillion';
import { createInstance, defineWorker, eventually, run, startNode, tempProject, useRedis } from '../support';
import { IMPORT, javaScriptWorker, pillionIn } from '../cli/application';

const redis = useRedis();

const idle = (options) => defineWorker(() => {}, options);
const instance = (options = {}) => createInstance({ redis: redis.url, ...options });
const usedQueues = async () => (await redis.client.smembers('queues')).sort();

async function queueOf(enqueuer) {
  await redis.client.flushall();
  await enqueuer.performAsync();
  const [queue] = await usedQueues();
  expect(JSON.parse(await redis.client.lindex(`queue:${queue}`, 0)).queue).toBe(queue);
  return queue;
}

describe('enqueueing', () => {
  const routingRules = [
    ['tags=pinned', null],
    ['urgency=high&worker_resources!=memory_bound', 'urgent'],
    ['has_external_dependencies=true|feature_category=a,b', 'slow'],
    ['*', 'rest'],
  ];

  test.each([
    [{ urgency: 'high', tags: ['x', 'pinned'], queue: 'own' }, 'own'],
    [{ urgency: 'high', featureCategory: 'a' }, 'urgent'],
    [{ urgency: 'high', featureCategory: 'b', workerResources: 'memory_bound' }, 'slow'],
    [{ externalDependencies: true }, 'slow'],
    [{ queue: 'own' }, 'rest'],
  ])('the first rule that matches %j sends it to %s', async (options, queue) => {
    expect(await queueOf(idle(options).via(instance({ routingRules })))).toBe(queue);
  });

  test('a queue given at the call wins, and push routes by the class name', async () => {
    const pillion = instance({ routingRules });
    expect(await queueOf(idle({ name: 'Routed' }).via(pillion).set({ queue: 'mine' }))).toBe('mine');
    expect(await queueOf({ performAsync: () => pillion.push({ class: 'Routed', args: [] }) })).toBe('rest');
  });

  test("Ruby's workers are not routed, and Pillion's remote ones are", async () => {
    const pillion = instance({ routingRules });
    expect(await queueOf(remoteWorker('RubyJob').via(pillion))).toBe('default');
    expect(await queueOf(remoteWorker('Far', { runtime: 'pillion', urgency: 'high' }).via(pillion))).toBe('urgent');
  });

  test('rules that are set after an enqueue apply to the next one', async () => {
    const pillion = instance();
    const enqueuer = idle({}).via(pillion);
    expect(await queueOf(enqueuer)).toBe('pillion');
    pillion.configure({ routingRules: [['*', 'later']] });
    expect(await queueOf(enqueuer)).toBe('later');
  });

  test('cron workers match the namespace cronjob', async () => {
    const Sweep = worker({ name: 'Sweep', featureCategory: 'specs', urgency: 'low', idempotent: true })(
      class extends CronjobWorker {
        perform() {}
      },
    );
    expect(await queueOf(Sweep.via(instance({ routingRules: [['queue_namespace=cronjob', 'night']] })))).toBe('night');
  });

  test.each([
    [{ name: 'Ci::HTTPExportWorker', queueNamespace: 'pipeline' }, 'pipeline:ci_http_export'],
    [{ queue: 'own', queueNamespace: 'pipeline' }, 'pipeline:own'],
  ])('%j has the queue %s', async (options, queue) => {
    expect(await queueOf(idle(options).via(instance()))).toBe(queue);
  });
});

describe('serving', () => {
  const workers = () => [
    idle({ name: 'A', urgency: 'high', weight: 3 }),
    idle({ name: 'B', urgency: 'high', weight: 2, queueNamespace: 'mail' }),
    idle({ name: 'C', queueNamespace: 'mail' }),
    idle({ name: 'D' }),
  ];

  test.each([
    [undefined, ['urgent', 'mail:c', 'pillion'], [3, 1, 1]],
    [['*'], ['urgent', 'mail:c', 'pillion'], [3, 1, 1]],
    [['mail', 'other'], ['mail', 'mail:c', 'other'], undefined],
    [
      [['mail', 4], 'other'],
      ['mail', 'mail:c', 'other'],
      [4, 4, 1],
    ],
  ])('queues: %j serves %j', async (queues, served, weights) => {
    const server = await instance({ workers: workers(), queues, routingRules: [['urgency=high', 'urgent']] }).start();
    expect(server.capsules).toMatchObject([{ queues: served, weights }]);
  });

  test('jobs from a process that lacks the rules are sent on, once each and in order, and others stay', async () => {
    const ran = [];
    const Worker = defineWorker(function (n) {
      ran.push([n, this.job.payload.queue]);
    });
    const others = ['{', '{"class":"RubyJob","args":[]}'];
    await redis.client.lpush('queue:pillion', ...others);
    const numbers = Array.from({ length: 350 }, (_, n) => 2n ** 60n + BigInt(n));
    await Worker.via(instance()).performBulk(numbers.map((n) => [n]));

    const options = { workers: [Worker], routingRules: [['*', 'all']], concurrency: 1 };
    await Promise.all([instance(options).start(), instance({ ...options, queues: ['idle'] }).start()]);
    await eventually(() => expect(ran).toEqual(numbers.map((n) => [n, 'all'])));
    expect(await redis.client.lrange('queue:pillion', 0, -1)).toEqual(others.toReversed());
  });

  test('nothing is sent on from a queue that is served, paused or still named by a rule', async () => {
    const all = ['served', 'paused', 'named', 'left'].map((queue) => idle({ name: queue, queue }));
    for (const Worker of all) await Worker.via(instance()).performAsync();
    await redis.client.multi().sadd('paused', 'paused', 'all').sadd('processes', 'peer:1').exec();
    await redis.client.hset('peer:1', 'info', JSON.stringify({ queues: ['served'] }));
    const routingRules = [
      ['worker_name=Other', 'named'],
      ['*', 'all'],
    ];
    await instance({ workers: [...all, idle({ name: 'Other' })], routingRules, queues: ['all'] }).start();

    await eventually(async () => (await redis.client.exists('queue:left')) === 0);
    expect(await redis.client.exists('queue:served', 'queue:paused', 'queue:named')).toBe(3);
  });

  test('a job that waits where no process looks is reported, with the queue that it should be in', async () => {
    const strand = (queue, className, waited) =>
      redis.client
        .multi()
        .sadd('queues', queue)
        .lpush(`queue:${queue}`, JSON.stringify({ class: className, args: [], enqueued_at: Date.now() - waited }))
        .exec();
    await strand('fresh', 'A', 0);
    await strand('foreign', 'RubyJob', 600_000);
    await strand('peer', 'A', 600_000);
    await redis.client.sadd('processes', 'peer:1');
    await redis.client.hset('peer:1', 'info', JSON.stringify({ pillion: '1', queues: ['peer'] }));
    await redis.client.multi().sadd('queues', 'junk').lpush('queue:junk', '{').exec();
    await strand('former', 'A', 600_000);

    const pillion = instance({ workers: workers(), routingRules: [['*', 'all']] });
    await pillion.start();

    const errors = () => pillion.logs.filter(({ severity }) => severity === 'ERROR').map(({ message }) => message);
    await eventually(() => errors().length > 0);
    expect(errors()).toEqual([expect.stringMatching(/Jobs of A wait in the queue 'former'.* routes A to 'all'/)]);
  });
});

describe('the config file', () => {
  const CONFIG = `\uFEFF:routing_rules:\r
  - ["urgency=low", low]\r
\r
production:\r
  routing_rules:\r
    - - worker_name=Other\r
      - ~\r
    - ['*', "\${FLEET:-main}"]\r
`;
  const files = (config = CONFIG, source = '') => ({
    'config/pillion.yml': config,
    'other.yml': 'concurrency: 2',
    'w.mjs': `${IMPORT}${source}export const Job = ${javaScriptWorker('Job')}`,
    'enqueue.mjs': "import { Job } from './w.mjs'; await Job.performAsync(1);",
  });
  const enqueuer = (project, APP_ENV = 'development') => ({
    cwd: tempProject(project),
    args: ['enqueue.mjs'],
    env: { REDIS_URL: redis.url, APP_ENV },
  });

  test.each([
    ['development', 'low', []],
    ['production', 'main', ['-C', 'other.yml']],
  ])('routes a process that only enqueues as it does the server, in %s', async (environment, queue, flags) => {
    await run(process.execPath, enqueuer(files(), environment));
    expect(await usedQueues()).toEqual([queue]);
    await pillionIn(files(), ['-r', 'w.mjs', '-e', environment, ...flags], { REDIS_URL: redis.url }).waitForLog(
      'ran 1',
    );
  });

  test('configure() wins over it', async () => {
    await run(process.execPath, enqueuer(files(CONFIG, "configure({ routingRules: [['*', 'code']] });")));
    expect(await usedQueues()).toEqual(['code']);
  });

  test.each([
    ['routing_rules:\n  - ["*", a]\n  - ["tags=a,", b]', /pillion\.yml:3: routing_rules: .* 8 of "tags=a,▶"/],
    ['routing_rules:\n  - [tags=a,b, slow]', /pillion\.yml:2: .*with the query in quotes/],
  ])('a faulty rule stops the enqueue, and names its line', async (config, message) => {
    const child = startNode(enqueuer(files(config)));
    expect((await child.exited).code).toBe(1);
    expect(child.stderr).toMatch(message);
    expect(await usedQueues()).toEqual([]);
  });
});

test('faulty options are refused where they are given', () => {
  const rules = (routingRules) => () => new Pillion({ routingRules });
  expect(
    rules([
      ['*', 'a'],
      ['tags', 'b'],
    ]),
  ).toThrow('configure(): routing rule 2: expected "=" or "!=", at character 5');
  expect(rules([['*']])).toThrow('[query, queue] or [query, null]');
  expect(() => idle({ workerResources: 'cpu' })).toThrow("one of 'cpu_bound', 'memory_bound', not 'cpu'");
  expect(() => idle({ tags: ['a,b'] })).toThrow('tags must be a list, each item a word');
  expect(() => idle({ weight: 0 })).toThrow('weight must be a whole number from 1');
});
