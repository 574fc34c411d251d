import { createProgram } from '../../src/cli/program';
import { version } from '../../package.json';
import { javaScriptWorker, pillionIn, REQUIRE } from './application';

async function finish(args, files = {}) {
  const pillion = pillionIn(files, args);
  const { code } = await pillion.exited;
  return { code, stdout: pillion.stdout, stderr: pillion.stderr };
}

test('-V prints the version', async () => {
  expect(await finish(['-V'])).toEqual({ code: 0, stdout: `Pillion ${version}\n`, stderr: '' });
});

test('--help shows examples', async () => {
  const { code, stdout } = await finish(['--help']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/--share-queue[^]*Examples:[^]*pillion -r \.\/workers/);
});

describe('an expected failure is one line, with no stack', () => {
  const files = {
    'workers.js': REQUIRE + javaScriptWorker('A'),
    'incomplete.js': `${REQUIRE}worker({ name: 'B' })(class extends ApplicationWorker {});`,
    'erb.yml': '\n:concurrency: <%= ENV["THREADS"] %>',
    'hanging.mjs': 'await new Promise(() => {});',
    'boot.rb': '',
    'empty/README.md': '',
  };

  test.each([
    [[], 'No workers to run'],
    [['--concurency', '5'], 'Did you mean --concurrency?'],
    [['-c', '5x'], 'Give a whole number'],
    [['-t', 'soon'], 'Give a number of seconds'],
    [['-q', 'a,b'], 'List each queue by itself'],
    [['-r', 'workers.js', 'more.js'], 'Each file needs its own -r'],
    [['-r', 'missing\u001b[2J\n.ts'], 'missing\\u001b[2J\\n.ts does not exist'],
    [['-r', 'boot.rb'], 'workers are .ts, .js'],
    [['-r', 'empty'], 'Found no .ts or .js files'],
    [['-r', 'incomplete.js'], 'featureCategory'],
    [['-r', 'hanging.mjs'], 'nothing is left to settle'],
    [['--import', 'not-installed'], 'Cannot --import not-installed'],
    [['-C', 'missing.yml'], 'Cannot read missing.yml'],
    [['-C', 'erb.yml'], 'erb.yml:2: concurrency: found ERB'],
  ])('%j', async (args, message) => {
    const { code, stderr } = await finish(args, files);
    expect(stderr).toMatch(/^pillion: .*\n$/);
    expect(stderr).toContain(message);
    expect(code).toBe(1);
  });
});

test("an error in the application's own code keeps its stack", async () => {
  const { code, stderr } = await finish(['-r', 'bad.js'], { 'bad.js': '\nthrow new TypeError("boom");' });
  expect(stderr).toMatch(/TypeError: boom\n.*bad\.js:2/);
  expect(code).toBe(1);
});

describe('subcommands', () => {
  function setUp() {
    const action = jest.fn();
    const entry = (name) => ({
      name,
      summary: `all about ${name}`,
      load: jest.fn(async () => ({
        define: (command) => command.option('-r, --require <path>').action((flags) => action(name, flags)),
      })),
    });
    const [routes, doctor] = [entry('routes'), entry('doctor')];
    const program = createProgram([routes, doctor]);
    return { action, doctor, program, run: (...args) => program.parseAsync(args, { from: 'user' }) };
  }

  test('only the chosen one is loaded, and it gets its own flags', async () => {
    const { action, doctor, program, run } = setUp();
    expect(program.helpInformation()).toContain('all about doctor');
    await run('routes', '-r', 'workers');
    expect(action.mock.calls).toEqual([['routes', { require: 'workers' }]]);
    expect(doctor.load).not.toHaveBeenCalled();
  });

  test('a flag before the command is not dropped', async () => {
    await expect(setUp().run('-r', 'workers', 'routes')).rejects.toThrow('Put --require after the command');
  });

  test('a misspelt command starts no process', async () => {
    await expect(setUp().run('rotes')).rejects.toThrow('Unknown command "rotes". Did you mean "routes"?');
  });
});
