import net from 'node:net';
import { CronjobWorker, Current, Pillion, withContext, worker } from 'pillion';
import { testKit } from 'pillion/testing';
import { defineIterable } from '../iterable/support';
import { defineWorker } from '../support';

let ran: unknown[];
let pillion: Pillion;
let kit: ReturnType<typeof testKit>;
let connect: jest.SpyInstance;

const Recorder = defineWorker((n) => ran.push(n));
const enqueueFor = (organizationId, Worker, ...args) =>
  withContext({ organizationId }, () => Worker.via(pillion).performAsync(...args));

beforeEach(() => {
  ran = [];
  connect = jest.spyOn(net.Socket.prototype, 'connect');
  const url = 'postgres:///absent?host=/nonexistent';
  pillion = new Pillion({ redis: 'unix:///nonexistent.sock', database: { url, replicas: [url] }, organizations: true });
  kit = testKit(pillion);
  kit.fake();
});

afterEach(async () => {
  await pillion.close();
  const { calls } = connect.mock;
  connect.mockRestore();
  if (calls.length > 0) throw new Error('Something tried to connect');
});

test.each(['fake', 'inline'])('in %s mode, what needs a server is off', async (mode) => {
  kit[mode]();
  const Demanding = defineWorker((n) => ran.push(n), {
    deduplicate: 'until_executed',
    dataConsistency: 'delayed',
    concurrencyLimit: -1,
    rateLimit: { limit: 1, interval: 3600 },
  });
  for (const n of [1, 1, 1]) await enqueueFor(7, Demanding, n);
  await kit.drain();
  expect(ran).toEqual([1, 1, 1]);
});

describe('organizations', () => {
  test('in maintenance jobs are buffered, and afterwards run in order', async () => {
    await kit.setOrganizationState('7', 'maintenance');
    await kit.setOrganizationState(8, 'maintenance_initialization');
    for (const [n, id] of [7, 8, '7', 9, undefined].entries()) await enqueueFor(id, Recorder, n);
    await kit.drain();
    expect(ran).toEqual([1, 3, 4]);
    expect(kit.bufferedJobs(7)).toMatchObject([{ args: [0] }, { args: [2] }]);
    expect(await pillion.organizations.isUnderMaintenance(8)).toBe(true);

    await kit.setOrganizationState(7, 'active');
    await kit.drain();
    expect([ran, kit.bufferedJobs(7)]).toEqual([[1, 3, 4, 0, 2], []]);
  });

  test("inline, the operator's transitions work, and a cron job is skipped", async () => {
    @worker({ name: 'Nightly', featureCategory: 'specs', urgency: 'low', idempotent: true })
    class Nightly extends CronjobWorker {
      perform() {
        ran.push('cron');
      }
    }
    kit.inline();
    await pillion.maintenance.start(7);
    await pillion.maintenance.confirm(7);
    await enqueueFor(7, Nightly);
    await enqueueFor(7, Recorder, 'job');
    expect(ran).toEqual([]);
    await pillion.maintenance.finish(7);
    expect(ran).toEqual(['job']);
    await expect(pillion.maintenance.finish(7)).rejects.toThrow('organization 7 is active');
  });

  test('a job loads the row that the test described, until the mode starts afresh', async () => {
    const Reader = defineWorker(async () => ran.push(await Current.organization()));
    const perform = () => withContext({ organizationId: 7 }, () => kit.performJob(Reader));
    await kit.setOrganizationState(7, 'maintenance_initialization', { name: 'Acme' });
    await perform();
    kit.fake();
    await perform();
    expect(ran).toEqual([
      { id: '7', state: 5, name: 'Acme' },
      { id: '7', state: 4 },
    ]);
    await expect(kit.setOrganizationState(7, 6 as never)).rejects.toThrow("state must be one of 'active'");
  });
});

describe('long jobs', () => {
  test('continue from their cursor after maintenance and after a retry', async () => {
    const Long = defineIterable({
      async eachIteration(item) {
        ran.push(item);
        if (item === 2) await kit.setOrganizationState(7, 'maintenance');
        if (item === 3 && this.job.attempt === 1) throw new Error('once');
      },
    });
    const jid = await enqueueFor(7, Long, 4);
    await kit.drain();
    expect(kit.bufferedJobs(7)).toHaveLength(1);
    expect(await pillion.longJobs.progressOf(jid)).toMatchObject({ cursor: 2 });

    await kit.setOrganizationState(7, 'active');
    await kit.drain(Long, { retries: true });
    expect(ran).toEqual([1, 2, 3, 3, 4]);
    expect(await pillion.longJobs.progressOf(jid)).toBeUndefined();
  });

  test('can be cancelled, and checked for idempotency', async () => {
    const Long = defineIterable({ eachIteration: (item) => ran.push(item) });
    await pillion.longJobs.cancel(await enqueueFor(7, Long, 2));
    await kit.drain();
    expect(ran).toEqual([]);
    await expect(kit.assertIdempotent(Long, { args: [2], state: () => ran })).rejects.toThrow('[ 1, 2, 1, 2 ]');
  });
});
