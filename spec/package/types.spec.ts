import path from 'node:path';
import manifest from '../../package.json';
import { checkout, typeErrors, useInstalledPackage, useRedis } from '../support';
import { enqueue, greetings, WORKERS } from './application';

const redis = useRedis();
const installedProject = useInstalledPackage();

const METADATA = { name: "'Cleanup'", featureCategory: "'projects'", urgency: "'low'", idempotent: 'true' };

function declareWorker({ metadata = {}, parameters = 'projectId: number, ref: string' } = {}) {
  const options = Object.entries({ ...METADATA, ...metadata }).filter(([, value]) => value);
  return `
    import { ApplicationWorker, remoteWorker, worker } from 'pillion';
    @worker({ ${options.map(([name, value]) => `${name}: ${value}`).join(', ')} })
    export class Cleanup extends ApplicationWorker {
      async perform(${parameters}) {}
    }
  `;
}

const call = (code: string, parameters?: string) => declareWorker({ parameters }) + code;

const ACCEPTED = {
  'every way to enqueue': call(`
    const jid: Promise<string | null> = Cleanup.performAsync(42, 'main');
    Cleanup.performIn(30, 42, 'main');
    Cleanup.performAt(new Date(), 42, 'main');
    Cleanup.performBulk([[1, 'a'], [2, 'b']]);
    Cleanup.set({ queue: 'urgent' }).performAsync(42, 'main');
    remoteWorker<[userId: number]>('WelcomeJob', { queue: 'mailers' }).performAsync(1);`),
  'nested JSON, interfaces and optional arguments': call(
    `interface Filter { tags: string[]; owner: { id: bigint } | null }
     Cleanup.performAsync({ tags: ['a'], owner: { id: 1n } });`,
    'filter: Filter, force?: boolean',
  ),
};

// Each mistake, and what the compiler must say about it.
const REFUSED: Record<string, [string, RegExp]> = {
  ...Object.fromEntries(
    Object.keys(METADATA).map((name) => [
      `missing ${name}`,
      [declareWorker({ metadata: { [name]: undefined } }), new RegExp(`'${name}' is missing`)],
    ]),
  ),
  'an unknown urgency': [declareWorker({ metadata: { urgency: "'soon'" } }), /"soon"/],
  'an unknown option': [declareWorker({ metadata: { retires: '3' } }), /retires/],
  'a wrong argument': [call("Cleanup.performAsync('42', 'main')"), /'string' is not assignable/],
  'a missing argument': [call('Cleanup.performAsync(42)'), /Expected 2 arguments/],
  'a wrong argument to performIn': [call('Cleanup.performIn(30, 42, 42)'), /'number' is not assignable/],
  'a wrong argument in bulk': [call('Cleanup.performBulk([[1, 2]])'), /'number' is not assignable/],
  'a wrong argument after set': [call("Cleanup.set({}).performAsync('42', 'main')"), /'string' is not assignable/],
  'a wrong remote argument': [
    call("remoteWorker<[id: number]>('Job').performAsync('1')"),
    /'string' is not assignable/,
  ],
  'a Date': [call('Cleanup.performAsync(new Date())', 'since: Date'), /Date/],
  'a nested Date': [call('Cleanup.performAsync({ at: [new Date()] })', 'range: { at: Date[] }'), /Date/],
  'a Map': [call('Cleanup.performAsync(new Map<string, number>())', 'counts: Map<string, number>'), /Map/],
};

const fileOf = (name: string) => `${name.replaceAll(/\W+/g, '-')}.ts`;

describe.each([
  ['standard decorators in an ES module', 'module', {}],
  ['experimentalDecorators in CommonJS', 'commonjs', { experimentalDecorators: true, emitDecoratorMetadata: true }],
])('with %s', (_, type, options) => {
  let errors: string[];
  const errorsOf = (name: string) => errors.filter((error) => error.startsWith(`${fileOf(name)}(`));

  beforeAll(async () => {
    const project = installedProject({
      'package.json': { type },
      ...Object.fromEntries(Object.entries(ACCEPTED).map(([name, code]) => [fileOf(name), code])),
      ...Object.fromEntries(Object.entries(REFUSED).map(([name, [code]]) => [fileOf(name), code])),
    });
    errors = await typeErrors(project, options);
  });

  test.each(Object.keys(ACCEPTED))('the compiler accepts %s', (name) => {
    expect(errorsOf(name)).toEqual([]);
  });

  test.each(Object.entries(REFUSED))('the compiler refuses %s', (name, [, message]) => {
    expect(errorsOf(name).join('\n')).toMatch(message);
  });

  test("what tsc emits runs, and the package's declarations need no development package", async () => {
    const project = installedProject({
      'package.json': { type },
      'workers.ts': WORKERS,
      'main.ts': `import { GreetingWorker } from './workers.js'; GreetingWorker.performAsync(process.argv[2]).then(console.log);`,
    });
    expect(await typeErrors(project, { ...options, noEmit: false, outDir: 'out', skipLibCheck: false })).toEqual([]);
    const jid = await enqueue(project, redis.url, 'out/main.js', 'tsc');
    expect(await greetings(project, redis.url, [jid], './out/workers.js')).toEqual(['Hello, tsc']);
  });
});

test("every entry point's declarations compile, and leave out what only the runtime uses", async () => {
  const entryPoints = Object.keys(manifest.exports).filter((subpath) => subpath !== './package.json');
  const project = installedProject({
    'entry-points.ts': entryPoints.map((subpath) => `import '${path.posix.join('pillion', subpath)}';`).join('\n'),
    'internals.ts': `
      import { defaultInstance, serverMiddleware, type Job, type OutgoingJob, type Server } from 'pillion';
      defaultInstance().settings;
      serverMiddleware.reconsider();
      type Internals = [Job['chosenFate'], OutgoingJob['encode'], Server['heartbeat']];`,
  });
  const errors = await typeErrors(project, {
    skipLibCheck: false,
    // An optional peer, which the users of pillion/opentelemetry install.
    paths: { '@opentelemetry/api': [path.join(checkout, 'node_modules/@opentelemetry/api')] },
  });
  expect(errors).toEqual(
    ['settings', 'reconsider', 'chosenFate', 'encode', 'heartbeat'].map((member) =>
      expect.stringMatching(`^internals.ts.*Property '${member}' does not exist`),
    ),
  );
});
