import { remoteWorker, withContext } from 'pillion';
import {
  assertEnqueued,
  assertIdempotent,
  assertNotEnqueued,
  fake,
  inline,
  matchers,
  restore,
  setOrganizationState,
} from 'pillion/testing';
import { defineWorker } from '../support';

expect.extend(matchers);

const Cleanup = defineWorker(() => {}, { name: 'Cleanup' });
const Mail = remoteWorker('Mail', { queue: 'mailers' });

beforeEach(fake);

describe('matchers', () => {
  const at = new Date('2100-01-01T00:00:00Z');

  beforeEach(async () => {
    await Mail.performAt(at, 'ada');
    await withContext({ organizationId: 7 }, () => Cleanup.performAsync(1, { ref: 'main' }));
    await Cleanup.performIn(30, 2);
  });

  test.each([
    [Cleanup, {}, true],
    [Cleanup, { args: [1, { ref: 'main' }], queue: 'pillion', in: 0, context: { organizationId: 7 } }, true],
    [Cleanup, { args: [2], in: 30, context: { organizationId: null } }, true],
    [Cleanup, { context: { organizationId: '7' } }, true],
    [Cleanup, { times: 2 }, true],
    [Mail, { at }, true],
    ['Absent', { times: 0 }, true],
    ['Absent', {}, false],
    [Cleanup, { args: [1] }, false],
    [Cleanup, { args: ['2'] }, false],
    [Cleanup, { args: [2], in: 31.5 }, false],
    [Cleanup, { queue: 'mailers' }, false],
    [Cleanup, { context: { organizationId: 8 } }, false],
    [Cleanup, { times: 1 }, false],
    [Cleanup, { at }, false],
  ])('case %#: %p with %j is %p', (worker, expected, isEnqueued) => {
    const [holds, fails] = isEnqueued ? [assertEnqueued, assertNotEnqueued] : [assertNotEnqueued, assertEnqueued];
    holds(worker, expected);
    expect(() => fails(worker, expected)).toThrow('These were enqueued');
  });

  test("understand the runner's asymmetric matchers", () => {
    expect(Cleanup).toHaveEnqueuedJob({ args: [expect.any(Number), expect.objectContaining({ ref: 'main' })] });
  });

  test("list what was enqueued, that worker's jobs first", () => {
    expect(() => expect(Cleanup).toHaveEnqueuedJob({ args: [3] })).toThrow(
      /^Expected Cleanup with { args: \[ 3 \] } to be enqueued, and found 0. These were enqueued:\n {2}Cleanup \[ 1, { ref: 'main' } \] on pillion\n {2}Cleanup \[ 2 \] on pillion, in 30 s .*\n {2}Mail \[ 'ada' \] on mailers/,
    );
    expect(() => expect(Mail).not.toHaveEnqueuedJob()).toThrow('Expected Mail not to be enqueued, and found 1.');
  });

  test('cut a long list short', async () => {
    await Cleanup.performBulk(Array.from({ length: 100 }, () => []));
    expect(() => assertEnqueued('Absent')).toThrow(/\n {2}and 83 more$/);
  });

  test('never pass for a slip or for want of a mode', () => {
    expect(() => assertNotEnqueued(Cleanup, { arg: [1] } as never)).toThrow("unknown option 'arg'. Use 'args'");
    expect(() => expect(Cleanup).not.toHaveEnqueuedJob(1 as never)).toThrow('as in { args: [1] }');
    expect(() => assertEnqueued(Cleanup, [1] as never)).toThrow('must be an object, not a list');
    restore();
    expect(() => expect(Cleanup).not.toHaveEnqueuedJob()).toThrow('Call fake() or inline() first');
  });
});

describe.each([fake, inline, restore])('assertIdempotent after %p', (enter) => {
  let rows: number[];
  const check = { args: [1], state: async () => rows };

  beforeEach(() => {
    rows = [];
    enter();
  });

  test('passes a worker that checks first, or that repeats only idempotent jobs', async () => {
    const Careful = defineWorker(async (id) => {
      await Cleanup.performAsync(id);
      if (rows.includes(id)) return;
      rows.push(id);
      await Mail.performAsync(id);
    });
    await assertIdempotent(Careful, check);
    expect(rows).toEqual([1]);
  });

  test.each([
    ['changes the state again', (id) => rows.push(id), 'first run: [ 1 ]\nAfter the second run: [ 1, 1 ]'],
    ['sends a second mail', (id) => Mail.performAsync(id), 'not declared idempotent.\n  Mail [ 1 ] on mailers'],
    [
      'fails the second time',
      (id) => (rows.includes(id) ? Promise.reject(new Error('duplicate key')) : rows.push(id)),
      'its second run failed with "duplicate key"',
    ],
  ])('fails a worker that %s', async (_, perform, message) => {
    await expect(assertIdempotent(defineWorker(perform), check)).rejects.toThrow(message);
  });

  test('fails a worker that is not declared so, and a check that reads nothing', async () => {
    const Undeclared = defineWorker(() => {}, { idempotent: false });
    await expect(assertIdempotent(Undeclared, check)).rejects.toThrow('Set idempotent: true');
    await expect(assertIdempotent(Cleanup, {} as never)).rejects.toThrow('state is missing');
    await expect(assertIdempotent(Cleanup, { state() {} })).rejects.toThrow('state gave undefined');
  });
});

test('assertIdempotent does not pass a job that never ran', async () => {
  await setOrganizationState(7, 'maintenance');
  const checked = withContext({ organizationId: 7 }, () => assertIdempotent(Cleanup, { state: () => null }));
  await expect(checked).rejects.toThrow('the job was buffered, so there is no run to check');
});
