import { eventually, startRedis, useRedis } from '../support';
import { IMPORT, javaScriptWorker, pillionIn, push, UNTIL_RELEASED } from './application';

const redis = useRedis();
const CLEAN_EXIT = { code: 0, signal: null };

const WORKERS = [
  IMPORT,
  "import { on, onError } from 'pillion';",
  'const say = (message, fields = {}) => console.log(JSON.stringify({ message, ...fields }));',
  javaScriptWorker('Quick'),
  javaScriptWorker('Held', { perform: `await ${UNTIL_RELEASED}; say('finished');` }),
].join('\n');

function start(source = '', args: string[] = [], url = redis.url) {
  return pillionIn({ 'w.mjs': WORKERS + source }, ['-r', 'w.mjs', ...args], { REDIS_URL: url });
}

const queued = () => redis.client.lrange('queue:pillion', 0, -1);

/** Waits until the process has told Redis that it is quiet, which it does after it stops fetching. */
function untilQuiet() {
  return eventually(async () => {
    const [identity = ''] = await redis.client.smembers('processes');
    return (await redis.client.hget(identity, 'quiet')) === 'true';
  });
}

describe('stopping', () => {
  test.each(['SIGTERM', 'SIGINT'] as const)('%s lets a running job finish, even when sent twice', async (signal) => {
    await push(redis.client, 'Held', 1);
    const pillion = start("on('quiet', () => say('quiet hook'));");
    await pillion.waitForLog('waiting');

    pillion.signal(signal);
    await pillion.waitForLog('quiet hook');
    pillion.signal(signal);
    pillion.signal('SIGUSR2');

    expect(await pillion.exited).toEqual(CLEAN_EXIT);
    expect(pillion.stdout).toContain('finished');
    expect(await queued()).toEqual([]);
    expect(await redis.client.smembers('processes')).toEqual([]);
  });

  test('a job that outlasts the timeout is aborted and handed back as it was', async () => {
    const perform = `this.signal.addEventListener('abort', () => say('aborted')); await ${UNTIL_RELEASED};`;
    const job = await push(redis.client, 'Endless', 1);
    const pillion = start(javaScriptWorker('Endless', { perform }), ['-t', '0.2']);
    await pillion.waitForLog('waiting');

    expect(await pillion.stop()).toEqual(CLEAN_EXIT);
    expect(pillion.stdout).toContain('aborted');
    expect(await queued()).toEqual([job]);
    expect(await redis.client.zcard('retry')).toBe(0);
  });

  test('lifecycle hooks are awaited: startup before the first job, and shutdown before the exit', async () => {
    const hooks = `for (const event of ['startup', 'quiet', 'shutdown']) {
      on(event, async () => { await new Promise((resolve) => setTimeout(resolve, 100)); say(event, { step: true }); });
    }`;
    await push(redis.client, 'Step', 1);
    const pillion = start(hooks + javaScriptWorker('Step', { perform: "say('job', { step: true })" }));
    await pillion.waitForLog({ message: 'job' });

    expect(await pillion.stop()).toEqual(CLEAN_EXIT);
    const steps = pillion.logs.filter(({ step }) => step).map(({ message }) => message);
    expect(steps).toEqual(['startup', 'job', 'quiet', 'shutdown']);
  });

  test('a startup hook that throws stops the start', async () => {
    const job = await push(redis.client, 'Quick', 1);
    const pillion = start("on('startup', () => { throw new Error('no database'); });");
    expect((await pillion.exited).code).toBe(1);
    expect(pillion.stderr).toContain('no database');
    expect(await queued()).toEqual([job]);
  });
});

describe('during start-up', () => {
  test.each([
    ['the application loads', `await ${UNTIL_RELEASED};`],
    ['a startup hook runs', `on('startup', () => ${UNTIL_RELEASED});`],
  ])('TERM while %s exits with 0 and takes no job', async (_, source) => {
    const job = await push(redis.client, 'Quick', 1);
    const pillion = start(source, ['-t', '0.2']);
    await pillion.waitForLog('waiting');

    expect(await pillion.stop()).toEqual(CLEAN_EXIT);
    expect(await queued()).toEqual([job]);
    expect(await redis.client.smembers('processes')).toEqual([]);
  });

  test('TERM while Redis does not answer exits with 0', async () => {
    const silent = await startRedis();
    await silent.client.call('CLIENT', 'PAUSE', '60000');
    const pillion = start("setTimeout(() => say('loaded'), 300);", ['-t', '0.2'], silent.url);
    await pillion.waitForLog('loaded');
    expect(await pillion.stop()).toEqual(CLEAN_EXIT);
  });

  test('TSTP makes the process start quiet', async () => {
    const job = await push(redis.client, 'Quick', 1);
    const pillion = start(`process.on('SIGTSTP', () => say('got TSTP')); await ${UNTIL_RELEASED};`);
    await pillion.waitForLog('waiting');
    pillion.signal('SIGTSTP');
    await pillion.waitForLog('got TSTP');
    pillion.signal('SIGUSR2');

    await untilQuiet();
    expect(await pillion.stop()).toEqual(CLEAN_EXIT);
    expect(await queued()).toEqual([job]);
    expect(pillion.stdout).not.toContain('ran 1');
  });
});

test('TSTP finishes the running job and takes no other', async () => {
  await push(redis.client, 'Held', 1);
  const pillion = start();
  await pillion.waitForLog('waiting');

  pillion.signal('SIGTSTP');
  await untilQuiet();
  const later = await push(redis.client, 'Quick', 2);
  pillion.signal('SIGUSR2');
  await pillion.waitForLog({ message: 'finished' });

  expect(await pillion.stop()).toEqual(CLEAN_EXIT);
  expect(await queued()).toEqual([later]);
});

test("the Web UI's Quiet and Stop buttons act as the signals do", async () => {
  const pillion = await start().ready();
  const [identity] = await redis.client.smembers('processes');
  await redis.client.lpush(`${identity}-signals`, 'TSTP');
  await untilQuiet();
  await redis.client.lpush(`${identity}-signals`, 'TERM');
  expect(await pillion.exited).toEqual(CLEAN_EXIT);
});

test('TTIN logs the running jobs', async () => {
  await push(redis.client, 'Held', 1);
  const pillion = start('', ['--no-job-logs']);
  await pillion.waitForLog('waiting');
  expect(pillion.stdout).not.toContain('Held-1');

  pillion.signal('SIGTTIN');
  expect(await pillion.waitForLog({ jid: 'Held-1' })).toMatchObject({ class: 'Held' });
});

test('a stray rejection is reported with its job, and other jobs carry on', async () => {
  const careless = javaScriptWorker('Careless', { perform: "Promise.reject(new Error('forgotten'));" });
  const pillion = start(`${careless} onError((error, { job }) => say(\`handled \${error.message} of \${job?.jid}\`));`);
  await push(redis.client, 'Held', 1);
  await pillion.waitForLog('waiting');

  await push(redis.client, 'Careless', 2);
  await pillion.waitForLog('handled forgotten of Careless-2');
  await pillion.waitForLog({ message: 'forgotten', jid: 'Careless-2' });
  pillion.signal('SIGUSR2');
  await pillion.waitForLog({ message: 'finished' });
  expect(await pillion.stop()).toEqual(CLEAN_EXIT);
});
