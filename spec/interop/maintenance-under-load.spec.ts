import fs from 'node:fs';
import path from 'node:path';
import { remoteWorker, withContext } from 'pillion';
import { eventually, tempFolder } from '../support';
import { bufferKey, useOrganizations } from '../support/organizations';
import { RubySidekiq } from '../support/ruby';

const { redis, instance, project } = useOrganizations();

const ROUNDS = 5;
const SLICE = 5000;
const JOBS = ROUNDS * 4 * SLICE;

/** In microseconds, by a clock that all processes of a machine share. */
const NOW = 'Number(process.hrtime.bigint() / 1000n)';
const now = () => Number(process.hrtime.bigint() / 1000n);

const workerFile = (folder: string) => `
  const runs = [];
  pillion.worker({ name: 'LoadWorker', featureCategory: 'specs', urgency: 'low', idempotent: true, deduplicate: 'none' })(
    class extends pillion.ApplicationWorker {
      async perform(n) {
        const startedAt = ${NOW};
        await require('node:timers/promises').setTimeout(n % 1000 === 0 ? 300 : 2);
        runs.push([n, pillion.Current.organizationId, startedAt, ${NOW}]);
      }
    },
  );
  pillion.on('shutdown', () => require('node:fs').writeFileSync(${JSON.stringify(folder)} + '/' + process.pid, JSON.stringify(runs)));`;

test('three processes run 100,000 jobs once each, and none of an organization during its five maintenances', async () => {
  const folder = tempFolder();
  const cli = project(workerFile(folder), { logLevel: 'warn' });
  const processes = [1, 2, 3].map(() => cli('-c', '15'));
  await eventually(async () => (await redis.client.scard('processes')) === 3);

  const pillion = instance();
  const ruby = new RubySidekiq('8', redis);
  const LoadWorker = remoteWorker<[number]>('LoadWorker', { queue: 'pillion', runtime: 'pillion' }).via(pillion);
  let made = 0;
  const slice = () => Array.from({ length: SLICE }, (): [number] => [made++]);
  const push = (organizationId: number) => withContext({ organizationId }, () => LoadWorker.performBulk(slice()));
  const pushFromRuby = () =>
    ruby.run(
      'Sidekiq::Client.push_bulk("class" => "LoadWorker", "queue" => "pillion", "meta.organization_id" => 7, "args" => input).size',
      slice(),
    );

  const windows = [];
  for (let round = 0; round < ROUNDS; round++) {
    await pillion.maintenance.start(7);
    await pushFromRuby();
    const confirm = cli('org', 'confirm', '7', '--wait');
    await push(7);
    await eventually(() => confirm.stdout.includes('All clear') || !confirm.running, { interval: 1 });
    const from = now();
    expect(confirm.output).toContain('Processes that confirm: 3');

    await Promise.all([push(7), push(8)]);
    await eventually(async () => (await redis.client.llen('queue:pillion')) === 0);
    await eventually(async () => (await redis.client.llen(bufferKey(7))) >= SLICE);
    windows.push({ from, to: now() });
    await pillion.maintenance.finish(7);
    // The next round begins while this one's jobs are on their way.
    await eventually(async () => (await redis.client.llen(bufferKey(7))) < SLICE);
  }
  await eventually(async () => Number(await redis.client.get('stat:processed')) >= JOBS, { timeout: 120_000 });
  await Promise.all(processes.map((each) => each.stop()));

  const runsByProcess = processes.map(({ pid }) => JSON.parse(fs.readFileSync(path.join(folder, `${pid}`), 'utf8')));
  const runs = runsByProcess
    .flat()
    .map(([n, organization, startedAt, endedAt]) => ({ n, organization, startedAt, endedAt }));
  const inWindows = runs.filter((run) => windows.some(({ from, to }) => run.endedAt > from && run.startedAt < to));
  expect(runsByProcess.every((each) => each.length > 0)).toBe(true);
  expect([runs.length, new Set(runs.map(({ n }) => n)).size]).toEqual([JOBS, JOBS]);
  expect(new Set(inWindows.map(({ organization }) => organization))).toEqual(new Set([8]));
  expect(await redis.client.exists('queue:pillion', bufferKey(7), 'retry', 'schedule', 'dead')).toBe(0);
}, 300_000);
