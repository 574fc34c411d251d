import fs from 'node:fs';
import path from 'node:path';
import manifest from '../../package.json';
import { checkout, run, tempFolder, useInstalledPackage, useRedis } from '../support';
import { enqueue, greetings, SCRIPTS, WORKERS } from './application';

const redis = useRedis();
const installedProject = useInstalledPackage();

const runScript = async (cwd: string, script: string) =>
  JSON.parse(await run(process.execPath, { args: [script], cwd, env: { REDIS_URL: redis.url } }));

test('holds the build and the licence, and no sources, specs or set-up', () => {
  const home = path.join(installedProject(), 'node_modules/pillion');
  const names = fs.readdirSync(home);
  expect(names).toEqual(expect.arrayContaining(['LICENSE', 'dist']));
  expect(names.filter((name) => ['src', 'spec', 'bench'].includes(name))).toEqual([]);
  expect(fs.readdirSync(path.join(home, 'bin'))).toEqual(['pillion.js']);
});

const entryPoints = Object.keys(manifest.exports)
  .filter((name) => !name.endsWith('.json'))
  .map((name) => path.posix.join('pillion', name));

test.each(entryPoints)('%s gives the same exports by import and by require', async (name) => {
  const project = installedProject({
    'compare.mjs': `
      import { createRequire } from 'node:module';
      import * as imported from '${name}';
      const required = createRequire(import.meta.url)('${name}');
      const names = Object.keys(required);
      console.log(JSON.stringify({ names, different: names.filter((name) => imported[name] !== required[name]) }));`,
  });
  const { names, different } = await runScript(project, 'compare.mjs');
  expect(names).not.toEqual([]);
  expect(different).toEqual([]);
});

test.each([
  ['commonjs', 'enqueue.cjs'],
  ['module', 'enqueue.mjs'],
])('in a %s project, a script enqueues and exits, and the CLI runs a .ts worker', async (type, script) => {
  const project = installedProject({ 'package.json': { type }, 'workers.ts': WORKERS, ...SCRIPTS });
  const jid = await enqueue(project, redis.url, script, 'Zoë');
  expect(await greetings(project, redis.url, [jid])).toEqual(['Hello, Zoë']);
});

test('a minified bundle enqueues from a folder with no packages', async () => {
  const project = installedProject({
    'workers.ts': WORKERS,
    'main.ts': `import { GreetingWorker } from './workers'; GreetingWorker.performAsync(process.argv[2]).then(console.log);`,
  });
  const elsewhere = tempFolder();
  const flags = ['--bundle', '--minify', '--platform=node', '--target=node26', `--outfile=${elsewhere}/bundle.js`];
  await run(path.join(checkout, 'node_modules/.bin/esbuild'), { args: ['main.ts', ...flags], cwd: project });

  const jid = await enqueue(elsewhere, redis.url, 'bundle.js', 'bundle');
  expect(await greetings(project, redis.url, [jid])).toEqual(['Hello, bundle']);
});

test('enqueueing loads no server, CLI, Postgres, metrics or web code', async () => {
  const project = installedProject({
    'loaded.cjs': `
      const job = require('pillion').remoteWorker('WelcomeJob');
      job.performAsync(1).then(() => console.log(JSON.stringify(Object.keys(require.cache))));`,
  });
  const loaded: string[] = await runScript(project, 'loaded.cjs');
  const unwanted = /node_modules\/(pillion\/dist\/(server|cli|web)|ajv|commander|tsx|yaml|pg|prom-client|hono)\//;
  expect(loaded).toContainEqual(expect.stringMatching(/pillion\/dist\/client\//));
  expect(loaded.filter((file) => unwanted.test(file))).toEqual([]);
});
