import fs from 'node:fs';
import path from 'node:path';
import { findWorkerFiles } from '../../src/cli/find-worker-files';
import { eventually, tempFolder, useRedis } from '../support';
import { IMPORT, javaScriptWorker, pillionIn, push, REQUIRE, typeScriptWorker } from './application';

const redis = useRedis();
const start = (files, args, env = {}) => pillionIn(files, args, { REDIS_URL: redis.url, ...env });

/** The process as Sidekiq's Web UI sees it. */
async function processInfo(pillion) {
  await pillion.ready();
  return eventually(async () => {
    const [identity = ''] = await redis.client.smembers('processes');
    return { ...JSON.parse((await redis.client.hget(identity, 'info')) ?? '') };
  });
}

describe('-r', () => {
  test.each([
    ['module', {}],
    ['commonjs', {}],
    ['module', { experimentalDecorators: true }],
  ])('loads every kind of file in a %s project with the compiler options %j', async (type, compilerOptions) => {
    const files = {
      'package.json': { type },
      'tsconfig.json': { compilerOptions },
      'workers/a.ts': typeScriptWorker('A'),
      'workers/b.mts': typeScriptWorker('B'),
      'workers/c.cts': typeScriptWorker('C'),
      'workers/deep/d.js': (type === 'module' ? IMPORT : REQUIRE) + javaScriptWorker('D'),
      'workers/deep/e.mjs': IMPORT + javaScriptWorker('E'),
      'workers/index.ts': "export { A } from './a';",
      'f.cjs': REQUIRE + javaScriptWorker('F'),
    };
    const names = ['A', 'B', 'C', 'D', 'E', 'F'];
    for (const name of names) await push(redis.client, name, name);

    const pillion = start(files, ['-r', 'workers', '-r', './f.cjs', '-r', 'workers/a.ts']);
    for (const name of names) await pillion.waitForLog(`ran ${name}`);
    expect(await pillion.stop()).toEqual({ code: 0, signal: null });
  });

  test('finds each source of a folder once, and no spec, declaration or dependency', () => {
    const skipped = ['a.js', 'a.d.ts', 'a.spec.ts', 'b.test.mjs', 'a.js.map', '.hidden/c.js', '__tests__/c.js'];
    const names = ['z.js', 'a.ts', 'sub/ab-test.cjs', 'node_modules/c/index.js', ...skipped];
    const folder = fs.realpathSync(tempFolder(Object.fromEntries(names.map((name) => [name, '']))));
    fs.symlinkSync(folder, path.join(folder, 'sub', 'circle'));

    const found = findWorkerFiles([folder]).map((file) => path.relative(folder, file));
    expect(found).toEqual(['a.ts', 'sub/ab-test.cjs', 'z.js']);
  });

  test('two workers with one name stop the start', async () => {
    const twin = REQUIRE + javaScriptWorker('Twin');
    const pillion = start({ 'workers/a.js': twin, 'workers/b.js': twin }, ['-r', 'workers']);
    expect((await pillion.exited).code).toBe(1);
    expect(pillion.stderr).toMatch(/^pillion: .*Twin.*\n$/);
  });

  test('compiled workers load neither the TypeScript loader nor the YAML parser', async () => {
    const perform = `this.logger.info({ modules: Object.keys(require.cache) }, 'loaded')`;
    await push(redis.client, 'A', 'a');
    const pillion = start({ 'a.js': REQUIRE + javaScriptWorker('A', { perform }) }, ['-r', 'a.js']);
    const { modules } = await pillion.waitForLog('loaded');
    expect(modules.filter((file) => /node_modules\/(tsx|esbuild|yaml)\//.test(file))).toEqual([]);
  });
});

test('--import loads files and packages before the libraries that they instrument, and before the config', async () => {
  const files = {
    'node_modules/tracer/index.js': `process.env.ORDER = Object.keys(require.cache).some((file) => /ioredis|pino/.test(file)) ? 'late' : 'package';`,
    'tracing.ts': `process.env.ORDER += '-file' as string;`,
    'config/pillion.yml': 'tag: ${ORDER}',
    'a.js': REQUIRE + javaScriptWorker('A'),
  };
  const pillion = start(files, ['-r', 'a.js', '--import', 'tracer', '--import', './tracing.ts']);
  expect((await processInfo(pillion)).tag).toBe('package-file');
});

describe('settings', () => {
  const workers = `${REQUIRE}${javaScriptWorker('A', { queue: 'a' })}${javaScriptWorker('B', { queue: 'b' })}
    remoteWorker('RubyJob', { queue: 'mailers' });`;

  test("with no -q, the process serves its workers' queues and not a remote worker's", async () => {
    const { queues } = await processInfo(start({ 'w.js': workers }, ['-r', 'w.js']));
    expect(queues.toSorted()).toEqual(['a', 'b']);
  });

  test('flags win over configure(), and configure() over the default config file', async () => {
    const files = {
      'w.js': `${workers} configure({ tag: 'code', concurrency: 2 });`,
      'config/pillion.yml': 'require: w.js\ntag: file\nconcurrency: 3\nlabels: [file]\nqueues: [a]',
    };
    const info = await processInfo(start(files, ['-c', '7', '-q', 'b,2', '-q', 'c']));
    expect(info).toMatchObject({ concurrency: 7, tag: 'code', labels: ['file'], queues: ['b', 'c'] });
  });

  test.each([
    [['-e', 'staging'], { APP_ENV: 'production' }, 'staging'],
    [[], { NODE_ENV: 'production' }, 'production'],
  ])('%j with %j picks the section %s', async (args, env, tag) => {
    const files = { 'w.js': workers, 'other.yml': 'staging: { tag: staging }\nproduction: { tag: production }' };
    expect((await processInfo(start(files, ['-r', 'w.js', '-C', 'other.yml', ...args], env))).tag).toBe(tag);
  });

  test("-g, -e, -v and --no-job-logs take effect, and a capsule's queue is served", async () => {
    const perform = 'this.logger.debug(`in ${process.env.NODE_ENV}`)';
    const files = {
      'w.js': REQUIRE + javaScriptWorker('A', { queue: 'slow', perform }),
      'config/pillion.yml': 'log_jobs: true\nqueues: [fast]\ncapsules:\n  single: { concurrency: 1, queues: [slow] }',
    };
    await push(redis.client, 'A', 'a', 'slow');
    const args = ['-r', 'w.js', '-g', 'blue', '-e', 'staging', '-v', '--no-job-logs'];
    const pillion = start(files, args, { PILLION_LOG_LEVEL: 'error' });

    await pillion.waitForLog('in staging');
    expect((await processInfo(pillion)).tag).toBe('blue');
    await pillion.stop();
    expect(pillion.logs.filter((line) => line.job_status)).toEqual([]);
  });

  test.each([
    [['--share-queue', '--no-scheduler'], '', { shareQueue: true, scheduler: false, logJobs: true }],
    [[], 'scheduler: false\nlog_jobs: false', { shareQueue: false, scheduler: false, logJobs: false }],
  ])('the switches %j and the file %j give %j', async (args, config, expected) => {
    const report = `const pillion = require('pillion').defaultInstance();
      pillion.on('startup', () => pillion.logger.info(pillion.settings.current, 'settings'));`;
    const pillion = start({ 'w.js': workers + report, 'config/pillion.yml': config }, ['-r', 'w.js', ...args]);
    expect(await pillion.waitForLog('settings')).toMatchObject(expected);
  });

  test('a REDIS_URL that the application sets as it loads is used', async () => {
    const files = { 'w.js': `${workers} process.env.REDIS_URL = '${redis.url}';`, 'config/pillion.yml': 'tag: late' };
    expect((await processInfo(pillionIn(files, ['-r', 'w.js']))).tag).toBe('late');
  });
});
