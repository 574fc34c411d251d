import { eventually, startNode, startPillion, tempProject, useRedis } from '../support';
import { checkout } from '../support/project';
import { payload } from './support';

const redis = useRedis();

async function pillion(...args: string[]) {
  const child = startPillion({ args, env: { REDIS_URL: redis.url } });
  const { code } = await child.exited;
  return { code, stdout: child.stdout, stderr: child.stderr };
}

const json = async (...args: string[]) => JSON.parse((await pillion(...args, '--json')).stdout);
const bury = (...entries: string[]) => redis.client.zadd('dead', ...entries.flatMap((entry, n) => [n + 1, entry]));

it('lists, pages, searches and shows jobs', async () => {
  await bury(payload(1), payload(2, { error_class: 'Boom', error_message: 'late' }), payload(3));
  expect((await pillion('jobs', 'list', 'dead', '--limit', '1', '--page', '2')).stdout).toMatch(
    /^JID .*\njid-2 +dead +work .*HardJob .*\[2] +Boom: late\n$/,
  );
  const { cursor } = await json('jobs', 'list', '--class', 'HardJob', '--limit', '2');
  expect((await json('jobs', 'list', '--class', 'HardJob', '--cursor', cursor)).jobs).toMatchObject([{ jid: 'jid-3' }]);
  expect((await pillion('jobs', 'show', 'jid-2')).stdout).toMatch(/Error +Boom: late/);
  expect(await pillion('jobs', 'show', 'nope')).toEqual({
    code: 2,
    stdout: '',
    stderr: "pillion: There is no job 'nope'. It may have finished.\n",
  });
});

it('keeps job text from steering the terminal, in JSON too', async () => {
  const text = '\u001B[2J\u009B\u202E\n';
  await bury(
    payload(1, {
      jid: text,
      class: text,
      args: [text],
      error_message: text,
      error_backtrace: [text],
      [`meta.${text}`]: text,
      failed_at: -8e15,
    }),
  );
  const { jobs } = await json('jobs', 'list', 'dead');
  expect(jobs[0].class).toBe(text);
  for (const args of [['list'], ['list', '--json'], ['show', jobs[0].handle]]) {
    const { code, stdout } = await pillion('jobs', ...args);
    expect([code, stdout.replaceAll('\n', '').match(/[\p{Cc}\u202E]/u)]).toEqual([0, null]);
  }
});

it('destroys nothing without a clear selection and --yes', async () => {
  await bury(payload(1), payload(2), 'null');
  expect((await pillion('jobs', 'delete', '--in', 'dead', '--all')).code).toBe(4);
  expect((await pillion('jobs', 'delete', '--in', 'dead', '--yes')).code).toBe(1);
  expect((await pillion('jobs', 'delete', '--in', 'dead', '--class', '', '--yes')).code).toBe(1);
  expect((await pillion('jobs', 'delete', '--in', 'dead', '--all', '-n')).stdout).toBe('Would delete 3 jobs.\n');
  expect(await pillion('jobs', 'delete', 'jid-1', '--yes')).toMatchObject({ code: 0, stdout: 'Deleted 1 job.\n' });
  expect(await pillion('jobs', 'retry', '--in', 'dead', '--all')).toMatchObject({
    code: 3,
    stdout: 'Retried 1 job.\nLeft 1 job alone: The entry is not a JSON object\n',
  });
  expect(await json('jobs', 'move', 'HardJob', 'other')).toMatchObject({ changed: 1 });
  expect(await json('queues', 'clear', 'other', '-y')).toMatchObject({ changed: 1 });
  expect((await pillion('queues', 'clear', 'other', '-y')).code).toBe(0);
  expect((await pillion('queues', 'clear', 'ohter', '-y')).code).toBe(2);
});

it.each([
  ['queues puase mail', "Unexpected 'puase'. The commands of pillion queues are list, pause,"],
  ['jobs list --limit 5000', "'--limit <n>' argument '5000' is invalid. Give a whole number from 1 to 1000."],
])('names the slip in %s', async (line, message) => {
  expect(await pillion(...line.split(' '))).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});

it("shows a subcommand's own examples in its help", async () => {
  const [, examples] = (await pillion('jobs', 'run', '--help')).stdout.split('Examples:');
  expect(examples.match(/pillion jobs \w+/g)).toEqual(['pillion jobs run']);
});

it.each([
  ['y\n', 0, 0],
  ['\n', 4, 1],
  ['', 4, 1],
])('asks on a terminal, and obeys %j', async (answer, code, left) => {
  await bury(payload(1));
  const terminal = `Object.defineProperty(process, 'stdin', {
    value: Object.assign(require('node:stream').Readable.from([${JSON.stringify(answer)}]), { isTTY: true }),
  });`;
  const child = startNode({
    cwd: tempProject({ 'terminal.js': terminal }),
    args: ['-r', './terminal.js', `${checkout}/bin/pillion.js`, 'jobs', 'delete', '--in', 'dead', '--class', 'HardJob'],
    env: { REDIS_URL: redis.url },
  });
  expect([(await child.exited).code, await redis.client.zcard('dead')]).toEqual([code, left]);
  expect(child.stderr).toContain('Really delete 1 job in dead? [y/N]');
});

it.each([
  [['42', 'main'], `Try: pillion enqueue X '[42, "main"]'\n`],
  [['-q', 'main', "it's", '--json', '{"a":1.0}'], `Try: pillion enqueue X '["it'\\''s", {"a":1.0}]' --json -q main\n`],
  [['[1,', '2]', '--in', '5'], `Try: pillion enqueue X '[1, 2]' --in 5\n`],
  [['[1]', '2', '-q', 'a'], `Try: pillion enqueue X '[[1], 2]' -q a\n`],
  [['[42,', 'main]'], `Quote it for the shell, as in '[42, "main"]'.\n`],
])('enqueues nothing for the arguments %j, and shows how to write them', async (words, remedy) => {
  const { code, stderr } = await pillion('enqueue', 'X', ...words);
  expect(stderr).toContain('must be one JSON array');
  expect(stderr).toContain(remedy);
  expect([code, await redis.client.dbsize()]).toEqual([1, 0]);
});

it('enqueues with exact integers, and guesses no queue', async () => {
  expect((await pillion('enqueue', 'RubyJob')).stderr).toContain('name its queue with -q');
  expect((await pillion('enqueue', 'RubyJob', '7', '-q', 'a')).stderr).toContain('one JSON array');
  expect((await pillion('enqueue', 'RubyJob', '-q', 'a', '--at', '2099-02-30T09:00Z')).code).toBe(1);
  const { jid } = await json(
    'enqueue',
    'RubyJob',
    '[9007199254740993]',
    '-q',
    'a',
    '--at',
    '2099-01-01T00:00Z',
    '--organization',
    '7',
  );
  const job = await json('jobs', 'show', jid);
  expect(job).toMatchObject({ place: 'scheduled', queue: 'a', args: '[9007199254740993]', at: Date.UTC(2099, 0) });
  expect(job.payload).toContain('"meta.organization_id":7');
});

it('operates a live process', async () => {
  const workers = `const { ApplicationWorker, worker } = require('pillion');
    worker({ name: 'Quick', featureCategory: 'specs', urgency: 'high', idempotent: true, retry: false })(class extends ApplicationWorker { perform() {} });`;
  const cwd = tempProject({ 'workers.js': workers });
  const server = await startPillion({ cwd, args: ['-r', './workers.js'], env: { REDIS_URL: redis.url } }).ready();
  await pillion('queues', 'pause', 'pillion');
  await pillion('enqueue', 'Quick');
  expect(JSON.parse(await redis.client.lindex('queue:pillion', 0))).toMatchObject({ class: 'Quick', retry: false });
  expect((await pillion('queues')).stdout).toMatch(/pillion +1 +\d+ s +1 +0 +paused/);
  await pillion('queues', 'resume', 'pillion');
  await eventually(async () => (await redis.client.get('stat:processed')) === '1');
  expect((await pillion('stats')).stdout).toMatch(/Processed +1\n/);
  expect((await pillion('workers')).stdout).toMatch(/Quick +pillion +specs +high .* 10 s/);
  expect((await pillion('doctor')).code).toBe(0);

  const [{ hostname, pid }] = await json('processes');
  await pillion('processes', 'quiet', '--all');
  await server.waitForLog('Quiet');
  expect((await pillion('processes', 'stop', `${hostname}:${pid}`, '--yes')).code).toBe(0);
  expect((await server.exited).code).toBe(0);
});

it('says in one line that Redis is away', async () => {
  const [stats, doctor] = ['stats', 'doctor'].map((name) => startPillion({ args: [name] }));
  expect([(await stats.exited).code, (await doctor.exited).code]).toEqual([1, 3]);
  expect(stats.output).toMatch(/^pillion: Cannot reach Redis.*\n$/);
  expect(doctor.stdout).toMatch(/problem +redis +Cannot reach/);
});
