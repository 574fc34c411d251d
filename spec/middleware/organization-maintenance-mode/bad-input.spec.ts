import { QueueManager } from '../../../src/middleware/organization-maintenance-mode/queue-manager';
import { eventually } from '../../support';
import { jobWith, NOT_JOBS, WRONG_FIELDS } from '../../support/bad-entries';
import { bufferKey, MAINTENANCE, useOrganizations } from '../../support/organizations';
import { crawl, serveDashboard } from '../../web/support';

const { redis, instance, project, setState, fillBuffer } = useOrganizations();

const BUFFERED_AT = ['null', '"x"', '1e999', '-8e15'].map((it) => `"organization_maintenance_mode_buffered_at":${it}`);
// A job that names another queue belongs there, and with `dead: false` it asks to be dropped.
const FIELDS = [...BUFFERED_AT, ...WRONG_FIELDS].filter((field) => !/^"queue"|^"dead":false/.test(field));
const IDS = FIELDS.map((_, n) => `id-${n}`);
const JOBS = FIELDS.map((field, n) => jobWith('SpecWorker', IDS[n], field));

test('whatever a buffer holds runs once or goes to dead, also after it was dropped and restored', async () => {
  await fillBuffer(7, [...NOT_JOBS, ...JOBS]);
  const before = await redis.client.lrangeBuffer(bufferKey(7), 0, -1);
  const pillion = instance({ concurrency: 50, logJobs: false });
  await new QueueManager(pillion).drop('7');
  await pillion.maintenance.restore(7);
  expect(Buffer.concat(await redis.client.lrangeBuffer(bufferKey(7), 0, -1)).equals(Buffer.concat(before))).toBe(true);

  await pillion.start();
  await eventually(async () => pillion.ran.length + (await redis.client.zcard('dead')) === before.length);
  const dead = (await redis.client.zrange('dead', 0, -1)).flatMap((json) => /id-\d+/.exec(json)?.[0] ?? []);
  expect([...pillion.ran.map(String), ...dead].sort()).toEqual(IDS.toSorted());
});

test('status and the dashboard show buffers that begin with anything, or whose id is none', async () => {
  const firsts = [...NOT_JOBS, ...JOBS.slice(0, BUFFERED_AT.length)];
  for (const [n, entry] of firsts.entries()) await fillBuffer(n === 0 ? 'no id' : n, [entry]);

  const status = project()('org', 'status');
  expect(await status.exited).toMatchObject({ code: 0 });
  expect(status.stdout.trim().split('\n')).toHaveLength(1 + firsts.length);
  expect(status.stdout).not.toMatch(/NaN|Infinity/);
  const pages = await crawl(await serveDashboard(instance()));
  expect([...pages].filter(([, page]) => page.status !== 200 || /NaN|Infinity/.test(page.body))).toEqual([]);
});

test.each(['{', 'null', '7'])('a process whose heartbeat is %j stands in the way of the all-clear', async (info) => {
  await setState(7, MAINTENANCE);
  await redis.client.multi().sadd('processes', 'odd:1').hset('odd:1', 'info', info).exec();
  await expect(instance().maintenance.wait(7)).rejects.toThrow('odd:1 does not enforce');
});
