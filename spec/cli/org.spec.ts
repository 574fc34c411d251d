import { eventually, startPillion } from '../support';
import { defineWorker } from '../support/instance';
import { ACTIVE, INITIALIZATION, MAINTENANCE, payloadOf, useOrganizations } from '../support/organizations';

const { redis, postgres, instance, serve, project, setState, buffered, fillBuffer } = useOrganizations();

async function org(...args: string[]) {
  const command = project()('org', ...args);
  const { code } = await command.exited;
  return { code, stdout: command.stdout, stderr: command.stderr };
}

const stateOf7 = async () =>
  (await postgres.client.query('SELECT state FROM organizations WHERE id = 7')).rows[0].state;

test('an organization goes into maintenance and comes out again', async () => {
  const pillion = instance();
  await pillion.start();
  expect((await org('start', '7')).stdout).toContain('is in maintenance_initialization');
  expect(await org('confirm', '7', '--wait')).toEqual({
    code: 0,
    stdout: 'All clear: organization 7 is in maintenance, and no job of it runs. Processes that confirm: 1.\n',
    stderr: expect.stringContaining('1 of 1 processes are clear'),
  });

  await pillion.enqueue(7, 'held');
  await buffered(7, 1);
  await pillion.enqueue(undefined, 'none');
  await eventually(async () => (await pillion.maintenance.status(7)).unattributedWorkers.length > 0);
  expect((await org('status')).stdout).toMatch(
    /^ID +STATE +BUFFERED +OLDEST +NOTES\n7 +maintenance +1 +\d+ s\n\nRAN WITH NO ORGANIZATION MEANWHILE +LAST\nSpecWorker +20/,
  );

  expect((await org('finish', '7')).code).toBe(0);
  await eventually(() => expect(pillion.ran).toEqual(['none', 'held']));
  expect(JSON.parse((await org('status', '7', '--json')).stdout)).toMatchObject({ state: 'active', buffered: 0 });
});

test('changes print one JSON value with --json', async () => {
  const json = async (...args: string[]) => JSON.parse((await org(...args, '--json')).stdout);
  expect(await json('start', '7')).toEqual({ id: '7', state: 'maintenance_initialization' });
  expect(await json('confirm', '7', '--wait')).toEqual({ id: '7', state: 'maintenance', clear: [], ignored: [] });
  expect(await json('setup')).toEqual({ table: 'organizations', created: false, trigger: false });
});

test('only the four valid transitions change the row', async () => {
  const { maintenance } = instance();
  const changes = [];
  for (const from of [1, ACTIVE, INITIALIZATION, MAINTENANCE]) {
    for (const name of ['start', 'confirm', 'cancel', 'finish'] as const) {
      await setState(7, from);
      const outcome = await maintenance[name](7).then(() => 'done', String);
      const to = await stateOf7();
      expect(outcome).toMatch(to === from ? `Cannot ${name}: organization 7 is` : 'done');
      if (to !== from) changes.push(`${name} ${from}>${to}`);
    }
  }
  expect(changes).toEqual(['start 4>5', 'confirm 5>6', 'cancel 5>4', 'finish 6>4']);
});

test.each([
  [['finish', '7'], 'Cannot finish: organization 7 is active. From there use start.'],
  [['wait', '404'], "Cannot wait: there is no organization 404. Check the id and the database's URL."],
  [['start', 'acme'], "'acme' is not an organization's id: organizations.idType is 'bigint'."],
  [['restore', '7'], 'Organization 7 has no dropped jobs. They are kept for 7 days.'],
])('org %j fails with one line', async (args, message) => {
  expect(await org(...args)).toEqual({ code: 1, stdout: '', stderr: `pillion: ${message}\n` });
});

test('a wrong option of the wait is refused before the state changes', async () => {
  await setState(7, INITIALIZATION);
  await expect(instance().maintenance.confirm(7, { wait: true, timeout: -1 })).rejects.toThrow('timeout must be');
  expect(await stateOf7()).toBe(INITIALIZATION);
});

test('without the options, it says how to give them', async () => {
  const command = startPillion({ args: ['org', 'status'], env: { REDIS_URL: redis.url } });
  expect((await command.exited).code).toBe(1);
  expect(command.stderr).toContain('With -r, load the file that calls configure(');
});

test('a process that does not enforce makes the wait fail, unless it is ignored', async () => {
  await setState(7, INITIALIZATION);
  const { identity } = await instance({ organizations: false }).start();
  // A flag of the wait implies --wait.
  expect(await org('confirm', '7', '--timeout', '30')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(identity),
  });
  expect(await org('wait', '7', '--ignore', identity)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`Ignored: ${identity} does not enforce`),
  });
});

test('status shows dropped jobs, and restore brings them back', async () => {
  await fillBuffer(9, [payloadOf(1), payloadOf(2)]);
  const pillion = instance();
  await pillion.start();
  await buffered(9, 0);
  expect((await org('status')).stdout).toMatch(/9 +missing +0 +- +2 dropped, restorable until 20/);

  await postgres.client.query('INSERT INTO organizations VALUES (9, 4)');
  expect((await org('restore', '9')).stdout).toBe('Restored 2 jobs to the buffer of organization 9.\n');
  await eventually(() => expect(pillion.ran).toEqual([1, 2]));
});

test("status lists a worker only if it ran during that organization's maintenance", async () => {
  const [Early, Late] = ['Early', 'Late'].map((name) => defineWorker(() => {}, { name }));
  const pillion = instance({ workers: [Early, Late] });
  const names = async (id: number) =>
    (await pillion.maintenance.status(id)).unattributedWorkers.map(({ name }) => name);
  await setState(7, MAINTENANCE);
  await serve(pillion);
  await pillion.enqueue(undefined, 1, Early);
  await eventually(async () => expect(await names(7)).toEqual(['Early']));

  await pillion.maintenance.start(8);
  await pillion.enqueue(undefined, 1, Late);
  await eventually(async () => expect([await names(7), await names(8)]).toEqual([['Early', 'Late'], ['Late']]));
});
