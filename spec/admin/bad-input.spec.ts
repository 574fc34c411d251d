import { startPillion, useRedis } from '../support';
import { jobWith, NOT_JOBS, WRONG_FIELDS } from '../support/bad-entries';
import { createAdmin, searchAll } from './support';

const redis = useRedis();
const ENTRIES = [...NOT_JOBS, ...WRONG_FIELDS.map((field, n) => jobWith('SpecWorker', `id-${n}`, field))];
const SETS = ['schedule', 'retry', 'dead', 'pillion:held:concurrency_limit:SpecWorker'];
const LISTS = ['queue:pillion', 'pillion:held:maintenance:7'];

const inJobs = (command) => `jobs ${command}`;

beforeEach(async () => {
  for (const set of SETS) await redis.client.zadd(set, ...ENTRIES.flatMap((entry, n) => [n + 1, entry]));
  for (const list of LISTS) await redis.client.rpush(list, ...ENTRIES.toReversed());
  await redis.client.sadd('queues', 'pillion');
  await redis.client.sadd('pillion:holds:concurrency_limit', 'SpecWorker');
  await redis.client.sadd('pillion:holds:maintenance', '7');
  await redis.client.hset('odd:0:work', ...ENTRIES.flatMap((entry, n) => [n, entry]));
  for (const [n, info] of NOT_JOBS.entries()) {
    await redis.client.multi().sadd('processes', `odd:${n}`).hset(`odd:${n}`, { info, beat: info, busy: info }).exec();
  }
  await redis.client.hset('odd:0', 'info', '{}');
});

const COMMANDS = [
  'stats',
  'queues',
  'holds',
  'workers',
  'doctor',
  'processes',
  'cron list',
  'queues clear pillion --yes',
];

it.each([
  ...COMMANDS,
  ...['list --limit 1000', 'list --text x --json', 'show id-100', 'running', 'move SpecWorker other'].map(inJobs),
  ...['retry --in dead --all', 'run --in scheduled --all', 'kill --in held --all --yes'].map(inJobs),
])('pillion %s works with bad entries in every place', async (command) => {
  const child = startPillion({ args: command.split(' '), env: { REDIS_URL: redis.url } });
  await child.exited;
  expect(child.stdout).not.toBe('');
  expect(child.stderr).not.toMatch(/Error|pillion: /);
});

it('finds every bad entry, kills each that waits, and deletes them all', async () => {
  const admin = createAdmin(redis);
  const total = ENTRIES.length * (SETS.length + LISTS.length);
  expect(await searchAll(admin, 'all', {})).toHaveLength(total);
  expect(await admin.jobs.kill({ in: 'waiting' })).toMatchObject({ changed: total - ENTRIES.length, refused: [] });
  await admin.jobs.delete({ in: 'dead' });
  expect(await redis.client.exists(...SETS, ...LISTS)).toBe(0);
});
