// Times the operating commands on a throwaway Redis with a million jobs queued and a million scheduled.
const { spawn } = require('node:child_process');
const events = require('node:events');
const path = require('node:path');
const { afterSetUp } = require('../bin/setup');

const JOBS = Number(process.argv[2] ?? 1_000_000);
const CHUNK = 5000;
const LAUNCHER = path.join(__dirname, '..', 'bin', 'pillion.js');

const jidOf = (n) => n.toString(16).padStart(24, '0');

const COMMANDS = [
  '--version',
  'stats',
  'stats --days 30',
  'queues',
  'queues pause work',
  'processes',
  'workers',
  'holds',
  'doctor',
  'cron list',
  'enqueue HardJob [1] -q work',
  'jobs running',
  `jobs list queue:work --page ${Math.ceil(JOBS / 50)}`,
  `jobs list scheduled --page ${Math.ceil(JOBS / 50)}`,
  'jobs list --text nowhere',
  `jobs show ${jidOf(JOBS - 1)}`,
  `jobs delete ${jidOf(JOBS >> 1)} --yes`,
  'jobs move RareJob other',
  'queues clear work --yes',
];

function payload(n, time) {
  const job = { class: n % 100 === 0 ? 'RareJob' : 'HardJob', args: ['a string', n, { a: 1, b: 'two' }] };
  return JSON.stringify({ ...job, queue: 'work', retry: true, jid: jidOf(n), created_at: time, enqueued_at: time });
}

async function fill(redis) {
  const now = Date.now() / 1000;
  await redis.sadd('queues', 'work');
  for (let start = 0; start < JOBS; start += CHUNK) {
    const numbers = Array.from({ length: Math.min(CHUNK, JOBS - start) }, (_, index) => start + index);
    const queued = numbers.map((n) => payload(n, now));
    const scheduled = numbers.flatMap((n) => [now + 3600 + n / 100, payload(JOBS + n, now)]);
    await Promise.all([redis.lpush('queue:work', queued), redis.zadd('schedule', scheduled)]);
  }
}

async function time(command, url, redis) {
  await redis.slowlog('RESET');
  const started = performance.now();
  const child = spawn(process.execPath, [LAUNCHER, ...command.split(' ')], { env: { ...process.env, REDIS_URL: url } });
  let answeredMs;
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', () => (answeredMs ??= performance.now() - started));
  const [code] = await events.once(child, 'close');
  if (code === 1) throw new Error(`pillion ${command} failed`);
  const doneMs = performance.now() - started;
  const blockedMs = Math.max(0, ...(await redis.slowlog('GET', 10_000)).map(([, , micros]) => micros / 1000));
  return [answeredMs, doneMs, blockedMs].map(Math.round);
}

void afterSetUp(async () => {
  const { Redis } = require('ioredis');
  const { startRedisServer } = require('../bin/setup/redis');
  const server = await startRedisServer({ args: ['--slowlog-log-slower-than', 1000, '--slowlog-max-len', 10_000] });
  const redis = new Redis(server.url);
  try {
    await fill(redis);
    console.log('| Command | First output, ms | Done, ms | Longest call in Redis, ms |\n| --- | --: | --: | --: |');
    for (const command of COMMANDS)
      console.log(`| \`${command}\` | ${(await time(command, server.url, redis)).join(' | ')} |`);
  } finally {
    redis.disconnect();
    await server.remove();
  }
});
