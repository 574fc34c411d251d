import * as fc from 'fast-check';
import { CronjobWorker, Current, organizationIdOf, remoteWorker, withContext, worker } from 'pillion';
import { parseJson } from '../../src/protocol/json';
import { createInstance, defineWorker, eventually, startPillion, tempProject, useRedis } from '../support';

const redis = useRedis();
const Remote = remoteWorker('RemoteJob', { queue: 'remote' });
const HEX_32 = expect.stringMatching(/^[0-9a-f]{32}$/);

async function queued(queue = 'remote'): Promise<any[]> {
  return (await redis.client.lrange(`queue:${queue}`, 0, -1)).reverse().map(parseJson);
}

function pushForeign(fields) {
  const job = { class: 'SpecWorker', args: [], queue: 'pillion', jid: 'abc123', retry: true, ...fields };
  return redis.client.lpush('queue:pillion', JSON.stringify(job));
}

/** Runs a worker that records the context it sees, and enqueues a child. */
async function serve(options = {}, settings = {}) {
  const seen: any[] = [];
  const Worker = defineWorker(async function () {
    this.logger.info('own line');
    await Remote.via(pillion).performAsync();
    seen.push(Current.fields);
  }, options);
  const pillion = createInstance({ redis: redis.url, workers: [Worker], ...settings });
  await pillion.start();
  return { pillion, enqueuer: Worker.via(pillion), seen, ran: (count = 1) => eventually(() => seen.length >= count) };
}

describe('withContext', () => {
  it('nests, with null removing a value and undefined leaving it', () => {
    withContext({ organizationId: 7, user: 'ada', userId: 1, callerId: 'GET /a', projectId: 3 }, () => {
      const { correlationId } = Current;
      withContext({ user: null, organizationId: undefined, callerId: 'Service' }, () => {
        expect(Current).toMatchObject({ correlationId, organizationId: 7, user: undefined, userId: 1 });
        expect(Current).toMatchObject({ callerId: 'Service', rootCallerId: 'GET /a' });
        expect([Current.get('projectId'), Current.get('meta.project_id')]).toEqual([3, 3]);
      });
      expect(Current).toMatchObject({ user: 'ada', callerId: 'GET /a', correlationId: HEX_32 });
    });
    expect(Current.fields).toEqual({});
  });

  it.each([
    [{ organizationId: 1.5 }, 'organizationId must be an integer or a non-empty string, not 1.5'],
    [{ organizationId: '' }, 'organizationId must be an integer'],
    [{ user: { id: 1 } }, 'user must be a number, bigint, boolean or string'],
    [{ note: 'x'.repeat(5000) }, 'up to 4096 characters'],
    [{ 'a b': 1 }, "'a b' cannot name a field"],
    [7, 'needs an object first'],
  ])('refuses bad values (%#)', (values, message) => {
    expect(() => withContext(values as never, () => {})).toThrow(message);
  });
});

describe('enqueueing', () => {
  it("writes the context under GitLab's names", async () => {
    const values = { organizationId: 2n ** 60n, user: 'ada\ud83d', userId: 5, callerId: 'GET /a', pipelineId: 9 };
    const enqueuer = remoteWorker('OwnedJob', { queue: 'remote', featureCategory: 'ci' });
    await withContext({ ...values, correlationId: 'req-1', featureCategory: 'web' }, () =>
      enqueuer.via(createInstance({ redis: redis.url })).performAsync(),
    );
    expect(await queued()).toMatchObject([
      {
        correlation_id: 'req-1',
        'meta.organization_id': 2n ** 60n,
        'meta.user': 'ada\ufffd',
        'meta.gl_user_id': 5,
        'meta.caller_id': 'GET /a',
        'meta.root_caller_id': 'GET /a',
        'meta.feature_category': 'ci',
        'meta.pipeline_id': 9,
      },
    ]);
  });

  it('gives each call outside a context its own correlation id', async () => {
    const enqueuer = Remote.via(createInstance({ redis: redis.url }));
    const [one, two] = [() => enqueuer.performAsync(), () => enqueuer.performBulk([[], []])];
    await Promise.all([one(), one(), two(), two()]);
    const ids = (await queued()).map((job) => job.correlation_id);
    expect(ids).toEqual([HEX_32, HEX_32, HEX_32, ids[2], HEX_32, ids[4]]);
    expect(new Set(ids).size).toBe(4);
  });

  it('keeps apart the contexts of enqueues that share a batch', async () => {
    const enqueuer = Remote.via(createInstance({ redis: redis.url }));
    const calls = fc.array(fc.tuple(fc.option(fc.integer({ min: 1, max: 3 })), fc.boolean()), { minLength: 1 });
    const property = fc.property(calls, async (each) => {
      await redis.client.del('queue:remote');
      await Promise.all(
        each.map(([id, bulk]) => {
          const enqueue = async () => (bulk ? enqueuer.performBulk([[id], [id]]) : enqueuer.performAsync(id));
          return id ? withContext({ organizationId: id }, enqueue) : enqueue();
        }),
      );
      for (const job of await queued()) expect(job['meta.organization_id'] ?? null).toBe(job.args[0]);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it('leaves the fields that were given to push', async () => {
    const pillion = createInstance({ redis: redis.url });
    await withContext({ organizationId: 1, user: 'ada' }, () =>
      pillion.push({ class: 'RemoteJob', args: [], correlation_id: 'mine', 'meta.organization_id': 2 }),
    );
    expect(await queued()).toMatchObject([{ correlation_id: 'mine', 'meta.organization_id': 2, 'meta.user': 'ada' }]);
  });

  it('takes 7, 7n and "7" for one organization', async () => {
    const pillion = createInstance({ redis: redis.url });
    const ids: unknown[] = [];
    pillion.clientMiddleware.add((job) => void ids.push(organizationIdOf(job)));
    for (const organizationId of [7, 7n, '7', null]) {
      await withContext({ organizationId }, () => Remote.via(pillion).performAsync());
    }
    expect(ids).toEqual(['7', '7', '7', undefined]);
  });
});

describe('a running job', () => {
  it('passes its context to its logs and its children', async () => {
    const { pillion, enqueuer, ran } = await serve();
    await withContext({ organizationId: 7, correlationId: 'req-1', callerId: 'GET /a', projectId: 3 }, () =>
      enqueuer.performAsync(),
    );
    await ran();
    const inherited = {
      correlation_id: 'req-1',
      'meta.organization_id': 7,
      'meta.root_caller_id': 'GET /a',
      'meta.project_id': 3,
      'meta.feature_category': 'specs',
    };
    expect(await queued()).toMatchObject([{ ...inherited, 'meta.caller_id': 'SpecWorker' }]);
    const line = { ...inherited, 'meta.caller_id': 'GET /a' };
    await eventually(() => expect(pillion.logs.filter(({ jid }) => jid)).toMatchObject([line, line, line]));
  });

  it('has its jid for a correlation id if it came with none, and nothing of the job before it', async () => {
    const { seen, ran } = await withContext({ user: 'starter' }, () => serve({}, { concurrency: 1 }));
    await pushForeign({ 'meta.organization_id': 7, 'meta.user': 'ada', correlation_id: 'first' });
    await pushForeign({});
    await ran(2);
    expect(seen[1]).toEqual({
      correlation_id: 'abc123',
      'meta.caller_id': 'SpecWorker',
      'meta.root_caller_id': 'SpecWorker',
      'meta.feature_category': 'specs',
    });
  });

  it('can enqueue whatever its payload holds', async () => {
    const { ran } = await serve();
    await pushForeign({ correlation_id: {}, 'meta.list': [1], 'meta.half': '\ud83d', 'meta.huge': 1e20, 'meta.ok': 1 });
    await ran();
    const [child] = await queued();
    expect(child).toMatchObject({ correlation_id: 'abc123', 'meta.ok': 1 });
    expect([child['meta.list'], child['meta.half']]).toEqual([undefined, undefined]);
  });

  it("keeps its caller's feature category if it is not_owned", async () => {
    const { enqueuer, seen, ran } = await serve({ featureCategory: 'not_owned' });
    await withContext({ featureCategory: 'web' }, () => enqueuer.performAsync());
    await ran();
    expect(seen[0]['meta.feature_category']).toBe('web');
  });

  it('keeps its context under an outer middleware that adds to it', async () => {
    const { pillion, seen, ran } = await serve();
    pillion.serverMiddleware.prepend((_job, next) => withContext({ shard: 'eu' }, next));
    await pushForeign({ 'meta.organization_id': 7 });
    await ran();
    expect(seen[0]).toMatchObject({ 'meta.shard': 'eu', 'meta.organization_id': 7, correlation_id: 'abc123' });
  });

  it('inherits only the organization if it is a cron job', async () => {
    const seen: unknown[] = [];
    @worker({ name: 'SpecWorker', queue: 'pillion', featureCategory: 'specs', urgency: 'low', idempotent: true })
    class Nightly extends CronjobWorker {
      perform() {
        seen.push(Current.fields);
      }
    }
    const pillion = createInstance({ redis: redis.url, workers: [Nightly] });
    await withContext({ organizationId: 7, user: 'ada', correlationId: 'req-1' }, () =>
      Nightly.via(pillion).performAsync(),
    );
    await pushForeign({ 'meta.organization_id': 7, 'meta.user': 'ada', correlation_id: 'a'.repeat(32) });
    await pillion.start();
    const fields = {
      correlation_id: HEX_32,
      'meta.organization_id': 7,
      'meta.caller_id': 'SpecWorker',
      'meta.root_caller_id': 'Cronjob',
      'meta.feature_category': 'specs',
    };
    await eventually(() => expect(seen).toEqual([fields, fields]));
  });
});

describe('organizationOf', () => {
  it('fills in only an absent organization', async () => {
    const { seen, ran } = await serve({}, { concurrency: 1, organizationOf: (job) => job.tenant });
    await pushForeign({ tenant: 1 });
    await pushForeign({ tenant: 1, 'meta.organization_id': 2 });
    await pushForeign({});
    await ran(3);
    expect(seen.map((fields) => fields['meta.organization_id'])).toEqual([1, 2, undefined]);
    expect((await queued()).map((job) => job['meta.organization_id'])).toEqual([1, 2, undefined]);
  });

  it("prefers the worker's own, which may be async, and applies at enqueue too", async () => {
    const pillion = createInstance({ redis: redis.url, organizationOf: () => 1 });
    const enqueuer = remoteWorker('TenantJob', { queue: 'remote', organizationOf: async ({ args }) => args[0] });
    await enqueuer.via(pillion).performBulk([[5], ['acme']]);
    expect((await queued()).map((job) => job['meta.organization_id'])).toEqual([5, 'acme']);
  });

  it('fails the job, which is retried, when it gives something else', async () => {
    const { pillion, seen } = await serve({ organizationOf: ({ args }) => args[0] });
    await pushForeign({ args: [{ token: 'hunter2' }] });
    await eventually(async () => (await redis.client.zcard('retry')) === 1);
    expect(seen).toEqual([]);
    expect(JSON.stringify(pillion.logs)).toContain('organizationOf gave an unusable object');
    expect(JSON.stringify(pillion.logs)).not.toContain('hunter2');
  });
});

it('follows 600 chains of jobs through three processes without mixing them', async () => {
  const cwd = tempProject({
    'workers.js': `
      const { setTimeout: pause } = require('node:timers/promises');
      const { ApplicationWorker, Current, remoteWorker, worker } = require('pillion');
      const Report = remoteWorker('Report', { queue: 'remote' });
      class Step extends ApplicationWorker {
        async perform(id, left) {
          await pause(id % 3);
          await (left ? Step.performAsync(id, left - 1) : Report.performAsync(id, Current.organizationId ?? null));
        }
      }
      worker({ name: 'Step', featureCategory: 'specs', urgency: 'low', idempotent: true })(Step);`,
  });
  const args = ['-r', './workers.js', '-c', '20', '--no-job-logs'];
  await Promise.all([1, 2, 3].map(() => startPillion({ cwd, args, env: { REDIS_URL: redis.url } }).ready()));
  const step = remoteWorker('Step', { queue: 'pillion' }).via(createInstance({ redis: redis.url }));
  const organizationOf = (id) => (id % 4 === 0 ? null : id);
  await Promise.all(
    Array.from({ length: 600 }, (_, id) =>
      withContext({ organizationId: organizationOf(id), correlationId: `req-${id}` }, () => step.performAsync(id, 2)),
    ),
  );
  await eventually(async () => (await redis.client.llen('queue:remote')) === 600);
  for (const { args, correlation_id, 'meta.organization_id': written = null } of await queued()) {
    const [id, seen] = args;
    expect([seen, written, correlation_id]).toEqual([organizationOf(id), organizationOf(id), `req-${id}`]);
  }
});
