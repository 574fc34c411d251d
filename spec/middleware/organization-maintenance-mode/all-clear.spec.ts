import fs from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import { eventually, onCleanup, tempFolder } from '../../support';
import { createGate, defineWorker } from '../../support/instance';
import { ACTIVE, INITIALIZATION, MAINTENANCE, useOrganizations } from '../../support/organizations';

const { redis, postgres, instance, serve, project, setState, buffered } = useOrganizations();

/** Starts a wait from an instance of its own. `heard` resolves once some process has had that standing. */
function startWait(options = {}) {
  const standings = new Set<string>();
  const onProgress = (processes) => processes.forEach(({ standing }) => standings.add(standing));
  const wait = { isOver: false, heard: (standing: string) => eventually(() => standings.has(standing)) };
  const result = instance().maintenance.wait(7, { onProgress, ...options });
  void result.catch(() => {}).then(() => (wait.isOver = true));
  return Object.assign(wait, { result });
}

/** A server on which one job of `id` is running, until `finishJob` is called. */
async function serveLongJob(id: number | undefined, options = {}) {
  const { open, opened } = createGate();
  const started = [];
  const Worker = defineWorker((n) => (started.push(n), opened), { deduplicate: 'none' });
  const pillion = instance({ workers: [Worker], ...options });
  // Before the instance closes, or its server would outlive the test.
  onCleanup(open);
  const server = await serve(pillion);
  const jid = await pillion.enqueue(id, 1, Worker);
  await eventually(() => started.length === 1);
  return { pillion, server, jid, started, finishJob: open, Worker };
}

const workerSource = (body: string) => `
  pillion.worker({ name: 'SpecWorker', featureCategory: 'specs', urgency: 'low', idempotent: true })(
    class extends pillion.ApplicationWorker { perform() { this.logger.info('performing'); ${body} } },
  );`;

test('a gate that was cached before the change lets no job through after the all-clear', async () => {
  const pillion = instance();
  const server = await serve(pillion);
  await setState(7, MAINTENANCE);
  expect(pillion.organizations.isKnownToBeClear('7')).toBe(true);

  expect(await startWait().result).toEqual({ clear: [server.identity], ignored: [] });
  await pillion.enqueue(7, 'held');
  await buffered(7, 1);
  expect(await redis.client.keys('pillion:maintenance:roll_calls')).toEqual([]);
});

test("it waits for the organization's running job, and names it at the timeout", async () => {
  const { server, jid, finishJob } = await serveLongJob(7);
  await setState(7, MAINTENANCE);
  const wait = startWait();
  await wait.heard('busy');

  await expect(startWait({ timeout: 2, ignoreSilent: true, ignore: [hostname()] }).result).rejects.toThrow(
    `${server.identity} still runs SpecWorker JID-${jid}`,
  );
  expect(wait.isOver).toBe(false);
  finishJob();
  await wait.result;
});

test("it does not wait for another organization's job", async () => {
  await serveLongJob(8);
  await setState(7, MAINTENANCE);
  expect((await startWait().result).clear).toHaveLength(1);
});

test('a process that hands back a running job exits without waiting for its enqueues, and counts for a while', async () => {
  const stuckEnqueue = `pillion.defaultInstance().clientMiddleware.add({ name: 'Stuck', call: () => new Promise(() => {}) });`;
  const job = workerSource('setInterval(() => {}, 1000); return this.constructor.performAsync();');
  const child = await project(stuckEnqueue + job)('-t', '0').ready();
  await instance().enqueue(7, 1);
  await child.waitForLog('performing');
  await setState(7, MAINTENANCE);
  child.signal('SIGTERM');
  await child.waitForLog('Pillion stopped');

  await expect(startWait({ timeout: 0.2 }).result).rejects.toThrow('has handed back a running job');
  expect(await child.exited).toMatchObject({ code: 0 });
  await redis.client.pexpire('pillion:maintenance:exiting:7', 1);
  await startWait().result;
});

test('status names a worker with no organization whose job was already running when maintenance began', async () => {
  const { pillion } = await serveLongJob(undefined);
  await pillion.maintenance.start(7);
  await eventually(async () => expect(JSON.stringify(await pillion.maintenance.status(7))).toContain('SpecWorker'));
});

test('a job that was aborted counts until its handler has ended', async () => {
  const { server, finishJob } = await serveLongJob(7, { timeout: 0 });
  await server.stop();
  await setState(7, MAINTENANCE);
  const wait = startWait();
  await wait.heard('busy');

  finishJob();
  await expect(wait.result).resolves.toMatchObject({ ignored: [] });
});

test('a job whose row was read before the change counts, though it has not begun', async () => {
  const { open, opened } = createGate();
  let hasRead = false;
  const enforce = async () => {
    const isFirst = !hasRead;
    hasRead = true;
    if (isFirst) await opened;
    return true;
  };
  await setState(7, INITIALIZATION);
  const pillion = instance({ organizations: { enforce } });
  await pillion.enqueue(7, 'slips');
  await pillion.start();
  await eventually(() => hasRead);
  await setState(7, MAINTENANCE);

  const wait = startWait();
  await wait.heard('busy');
  open();
  await wait.result;
  expect(pillion.ran).toEqual(['slips']);
});

test('it asks again if the row has changed meanwhile', async () => {
  const { finishJob } = await serveLongJob(7);
  await setState(7, MAINTENANCE);
  const wait = startWait();
  await wait.heard('busy');
  const [first] = await redis.client.zrange('pillion:maintenance:roll_calls', '0', '-1');
  const monitor = await redis.client.monitor();
  onCleanup(() => monitor.disconnect());
  const asked = new Set<string>();
  monitor.on('monitor', (_, args) => args[0] === 'ZADD' && args[1].endsWith('roll_calls') && asked.add(args[3]));

  await setState(7, MAINTENANCE);
  finishJob();
  await wait.result;
  await eventually(() => expect([...asked].filter((name) => name !== first)).toHaveLength(1));
});

test.each([
  ['maintenance ends', () => setState(7, ACTIVE), 'Cannot wait: organization 7 is active'],
  ['Redis loses its data', () => redis.client.flushall(), 'Redis lost the roll call'],
])('it fails if %s meanwhile', async (_, event, message) => {
  await serveLongJob(7);
  await setState(7, MAINTENANCE);
  const wait = startWait();
  await wait.heard('busy');
  await event();
  await expect(wait.result).rejects.toThrow(message);
});

test.each([
  ['it has no organizations option', () => ({ organizations: false })],
  ['its enforcement flag is off', () => ({ organizations: { exempt: [7] } })],
  ['its database gives the state active', () => ({ organizations: { table: 'stale' } })],
])('a process is named if %s, unless it is to be ignored', async (reason, options) => {
  await postgres.client.query('CREATE TABLE stale AS SELECT * FROM organizations');
  await setState(7, MAINTENANCE);
  const { identity } = await instance(options()).start();

  await expect(startWait({ ignore: [identity.slice(0, -1)] }).result).rejects.toThrow(
    `${identity} does not enforce: ${reason}`,
  );
  for (const ignoring of [{ ignoreUnenforced: true }, { ignore: [`${hostname()}:${process.pid}`] }]) {
    expect(await startWait(ignoring).result).toMatchObject({ clear: [], ignored: [{ identity }] });
  }
});

test('a process whose event loop is blocked is silent, also when its heartbeat has expired', async () => {
  const flag = path.join(tempFolder(), 'go');
  const block = `const fs = require('node:fs'); fs.writeFileSync(${JSON.stringify(flag)}, '');
    while (fs.existsSync(${JSON.stringify(flag)})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);`;
  const cli = project(workerSource(block));
  const { identity } = await cli().waitForLog('Pillion started');
  await instance().enqueue(7, 'blocks');
  await eventually(() => fs.existsSync(flag));
  await redis.client.multi().del(identity).del('processes').exec();
  await setState(7, MAINTENANCE);

  const command = cli('org', 'wait', '7', '--timeout', '0.5');
  expect((await command.exited).code).toBe(1);
  expect(command.stderr).toContain(`which stays in maintenance: ${identity} is silent.`);
  expect(await startWait({ timeout: 0.3, ignoreSilent: true }).result).toMatchObject({ ignored: [{ identity }] });

  const wait = startWait();
  await wait.heard('silent');
  fs.rmSync(flag);
  expect((await wait.result).clear).toEqual([identity]);
});

test('a process that comes back from being presumed dead does not trust its gate', async () => {
  const pillion = instance({ livenessTimeout: 3 });
  await serve(pillion);
  await setState(7, MAINTENANCE);
  const [lease] = await redis.client.zrange('pillion:leases', '0', '-1');
  await redis.client.hset(`pillion:lease:${lease}`, 'reclaimed', 1);

  await pillion.enqueue(7, 'held');
  await buffered(7, 1);
  expect(pillion.ran).toEqual([]);
});
