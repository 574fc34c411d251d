import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { checkout, run, startPillion, tempProject, typeErrors, useRedis, writeFiles } from '../support';
import { IMPORT, push } from './application';

const redis = useRedis();

function declare(name, options = {}) {
  const metadata = JSON.stringify({ name, featureCategory: 'projects', urgency: 'low', idempotent: true, ...options });
  return `worker(${metadata})(class extends ApplicationWorker { perform() {} });\n`;
}

const project = (workers: string[], files = {}) => tempProject({ 'w.mjs': IMPORT + workers.join(''), ...files });
const read = (cwd, file) => fs.readFileSync(path.join(cwd, file), 'utf8');

/** With no Redis: none of these commands needs one. */
async function pillion(cwd, ...args: string[]) {
  const child = startPillion({ cwd, args });
  const { code } = await child.exited;
  return { code, stderr: child.stderr, stdout: child.stdout, lines: child.stdout.trim().split('\n') };
}

describe('pillion routes', () => {
  const routed = () =>
    project([declare('B', { urgency: 'high' }), declare('A'), "remoteWorker('Mail', { urgency: 'high' });"], {
      'config/pillion.yml': 'routing_rules:\n  - ["urgency=high", urgent]\n  - ["tags=typo", slow]',
    });

  test('shows each worker with its queue and rule, and the rules that send none', async () => {
    expect((await pillion(routed(), 'routes', '-r', 'w.mjs')).lines).toEqual([
      'WORKER  QUEUE    RULE',
      'A       pillion  none',
      'B       urgent   1: urgency=high',
      'Mail    default  none: runs in Ruby',
      '',
      'UNUSED RULE',
      '2: tags=typo',
    ]);
  });

  test('prints JSON', async () => {
    const routes = JSON.parse((await pillion(routed(), 'routes', '-r', 'w.mjs', '--json')).stdout);
    expect(routes[1]).toEqual({ worker: 'B', runtime: 'pillion', queue: 'urgent', rule: 1, query: 'urgency=high' });
  });

  test('points at the character of a malformed query', async () => {
    const cwd = project([declare('A')], { 'config/pillion.yml': 'routing_rules:\n  - ["urgency=high&", urgent]' });
    expect(await pillion(cwd, 'routes', '-r', 'w.mjs')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^pillion: config\/pillion.yml:2: .*character 14 of "urgency=high&▶"/),
    });
  });
});

describe('pillion queues generate', () => {
  const WORKERS = [
    declare('Ci::BuildWorker', { queueNamespace: 'ci', weight: 3, workerResources: 'cpu_bound', tags: ['git'] }),
    declare('Ci::LintWorker', { queueNamespace: 'ci' }),
    declare('Hook', { queue: 'no', externalDependencies: true }),
  ];
  const generate = (cwd, ...flags) => pillion(cwd, 'queues', 'generate', '-r', 'w.mjs', ...flags);

  test("writes GitLab's two files, of which a server can read the second", async () => {
    const cwd = project(WORKERS);
    await generate(cwd);
    expect(parse(read(cwd, 'config/all_queues.yml'))[0]).toEqual({
      ':name': 'ci:ci_build',
      ':worker_name': 'Ci::BuildWorker',
      ':feature_category': 'projects',
      ':has_external_dependencies': false,
      ':urgency': 'low',
      ':resource_boundary': 'cpu',
      ':weight': 3,
      ':idempotent': true,
      ':tags': ['git'],
      ':queue_namespace': 'ci',
    });
    expect(read(cwd, 'config/sidekiq_queues.yml')).toContain('\n:queues:\n  - - ci\n    - 3\n  - - "no"\n    - 1\n');
    const plan = await pillion(cwd, 'cluster', '--dry-run', '-r', 'w.mjs', '-C', 'config/sidekiq_queues.yml');
    expect(plan.lines.at(-1)).toMatch(/ ci,3 ci:ci_build,3 ci:ci_lint,3 no,1$/);
  });

  test('--check fails when they are missing or stale, and not for a BOM or CRLF', async () => {
    const cwd = project(WORKERS);
    expect(await generate(cwd, '--check')).toMatchObject({ code: 1, stderr: expect.stringContaining('is missing') });
    await generate(cwd);
    const saved = `\uFEFF${read(cwd, 'config/all_queues.yml').replaceAll('\n', '\r\n')}`;
    writeFiles(cwd, { 'config/all_queues.yml': saved });
    expect((await generate(cwd, '--check')).code).toBe(0);

    writeFiles(cwd, { 'w.mjs': IMPORT + WORKERS.join('') + declare('New', { queue: 'no' }) });
    expect(await generate(cwd, '--check')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('config/all_queues.yml is stale. Run'),
    });
    expect(read(cwd, 'config/all_queues.yml')).toBe(saved);
  });

  test("keeps a Ruby application's file unless forced", async () => {
    const cwd = project(WORKERS, { 'config/sidekiq_queues.yml': ':queues: [mailers]' });
    expect((await generate(cwd)).stderr).toContain('was not written by this command');
    expect(read(cwd, 'config/sidekiq_queues.yml')).toBe(':queues: [mailers]');
    expect((await generate(cwd, '--force')).code).toBe(0);
  });
});

describe('pillion check', () => {
  const FAULTY = [
    declare('Fine'),
    declare('Once', { idempotent: false }),
    declare('Lost', { featureCategory: 'projetcs' }),
    declare('Heavy', { urgency: 'high', workerResources: 'memory_bound' }),
    declare('Hook', { urgency: 'high', externalDependencies: true, retryQueue: 'later' }),
    declare('Routed', { tags: ['far'] }),
  ];
  const CONFIG = 'feature_categories: [projects]\nqueue_groups: [pillion]\nrouting_rules: [["tags=far", far]]\n';
  const SCHEDULE = `
gone: { class: Gone, cron: '0 * * * *' }
fine: { class: Fine, cron: '0 * * * *', queue: night }`;
  const check = (config, ...groups) =>
    pillion(
      project(FAULTY, { 'config/pillion.yml': config, 'config/schedule.yml': SCHEDULE }),
      'check',
      ...groups,
      '-r',
      'w.mjs',
    );

  test('names the worker and the fix for each finding', async () => {
    const { code, stdout } = await check(CONFIG);
    expect(code).toBe(1);
    expect(stdout.trim().split(/\n(?! )/)).toEqual(
      [
        /^idempotent: Once .*\n.*set idempotent: true/,
        /^feature_category: Lost .*'projetcs'.\n {2}Use 'projects'/,
        /^urgency: Heavy .*memory_bound.*\n {2}Lower its urgency/,
        /^urgency: Hook .*external dependencies/,
        /^cron: Gone .*'gone' at config\/schedule.yml:2.*\n {2}Load the worker/,
        /^queue: Routed goes to the queue 'far'.*\n {2}Add 'far' to/,
        /^queue: Hook is retried in the queue 'later'/,
        /^queue: Fine is sent by the cron entry 'fine' to the queue 'night'/,
        /^Workers: 6. Findings: 8. Excepted: 0.$/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test("passes the cron entries that are plainly Ruby's", async () => {
    const cwd = project([declare('Fine')], {
      'app/workers/ci/http_export_worker.rb': '',
      'config/schedule.yml': `
export: { class: 'Ci::HTTPExportWorker', cron: every day at five }
mail: { class: DigestJob, cron: '@daily', active_job: true }
typo: { class: HTTPExportWorker, cron: '@daily' }`,
    });
    const { lines } = await pillion(cwd, 'check', '-r', './w.mjs');
    expect(lines.filter((line) => line.startsWith('cron:'))).toEqual([expect.stringContaining("entry 'typo'")]);
  });

  test('passes with exceptions and the groups given, and notes an exception that is not needed', async () => {
    const exceptions =
      'check_exceptions: { idempotent: [Once, Fine], feature_category: Lost, urgency: [Heavy, Hook], cron: [Gone] }';
    expect(await check(CONFIG + exceptions, '*', 'later,night')).toMatchObject({
      code: 0,
      lines: ['Note: check_exceptions.idempotent no longer needs Fine.', 'Workers: 6. Findings: 0. Excepted: 5.'],
    });
  });

  test('refuses an exception to a check that does not exist', async () => {
    expect((await check('check_exceptions: { idempotnet: [Once] }')).stderr).toContain(
      "Use 'checkExceptions.idempotent'",
    );
  });
});

describe('pillion generate worker', () => {
  const generate = (cwd, ...args) => pillion(cwd, 'generate', 'worker', ...args);

  test('writes a worker that compiles, passes its spec and the checks, and runs', async () => {
    const cwd = tempProject({ 'package.json': {} });
    expect((await generate(cwd, 'MergeRequests::CleanUp', '--urgency', 'high')).lines).toEqual([
      'Wrote workers/merge-requests/clean-up-worker.ts',
      'Wrote workers/merge-requests/clean-up-worker.spec.ts',
    ]);
    expect(read(cwd, 'workers/merge-requests/clean-up-worker.ts')).toMatch(/'merge_requests',\n {2}urgency: 'high'/);
    expect(await typeErrors(cwd, { types: ['node', 'jest'] })).toEqual([]);
    expect((await pillion(cwd, 'check', '-r', 'workers')).code).toBe(0);

    const { transform } = require('../../jest.config.js');
    const [[pattern, [transformer, options]]] = Object.entries<any>(transform);
    const config = JSON.stringify({ transform: { [pattern]: [require.resolve(transformer), options] } });
    const args = [path.join(checkout, 'node_modules/jest/bin/jest.js'), '-i', '--json', '--config', config];
    expect(JSON.parse(await run(process.execPath, { cwd, args }))).toMatchObject({ numPassedTests: 3, success: true });

    await push(redis.client, 'MergeRequests::CleanUpWorker', 1);
    await startPillion({ cwd, args: ['-r', 'workers'], env: { REDIS_URL: redis.url } }).waitForLog({
      job_status: 'done',
    });
  });

  test('in an ES module project the spec imports with an extension, and nothing is overwritten', async () => {
    const cwd = tempProject({ 'package.json': { type: 'module' } });
    const args = ['SyncWorker', '--feature-category', "it's", '--dir', 'src/jobs'];
    await generate(cwd, ...args);
    expect(await typeErrors(cwd, { types: ['node', 'jest'] })).toEqual([]);
    writeFiles(cwd, { 'src/jobs/sync-worker.ts': 'mine' });
    expect((await generate(cwd, ...args)).stderr).toContain('src/jobs/sync-worker.ts exists');
    expect(read(cwd, 'src/jobs/sync-worker.ts')).toBe('mine');
  });

  test.each([
    ['../Escape', 'cannot name a worker'],
    ['Projects::Application', 'cannot name a worker'],
    ['Cleanup', 'has no area'],
  ])('refuses the name %s', async (name, message) => {
    const cwd = tempProject();
    expect(await generate(cwd, name)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    expect(fs.readdirSync(cwd)).toEqual(['node_modules']);
  });
});
