// Finds or installs Ruby and the real Sidekiq gems, for the interoperability specs and the benchmark.
// `node bin/setup/ruby.js [gem set...]` installs ahead of time; with no name, every set.
const { execFile } = require('node:child_process');
const path = require('node:path');
const { promisify } = require('node:util');
const { cachedFolder } = require('./cache');

const run = promisify(execFile);

/** Each set gets a gem home of its own. Changing a list installs that set afresh. */
const GEM_SETS = {
  // Sidekiq 6.5 loads these three without declaring them.
  6.5: ['sidekiq:~>6.5.12', 'logger', 'base64', 'concurrent-ruby'],
  7.3: ['sidekiq:~>7.3.9'],
  8: ['sidekiq:~>8.1'],
  // Active Job from the time of each. Sidekiq 6.5 uses Rails's adapter, and that of 7.3 loads a Rails engine.
  '6.5-rails': ['sidekiq:~>6.5.12', 'activejob:~>7.1.5'],
  '7.3-rails': ['sidekiq:~>7.3.9', 'activejob:~>7.2.2', 'railties:~>7.2.2'],
  '8-extras': [
    'sidekiq:~>8.1',
    'sidekiq-cron:~>2.0',
    'activejob',
    'globalid',
    'opentelemetry-sdk',
    'opentelemetry-instrumentation-sidekiq',
  ],
};

// conda-forge's Ruby builds native gems only with conda-forge's compiler.
const CONDA_PACKAGES = ['ruby=4', 'c-compiler', 'make'];

const DESCRIBE_RUBY = `
  exit 1 if Gem::Version.new(RUBY_VERSION) < Gem::Version.new("3.2")
  puts RbConfig.ruby, RUBY_DESCRIPTION
`;

/** Describes the Ruby that `command` starts, unless it is missing or too old for Sidekiq 8. */
async function describeRuby(command) {
  try {
    const { stdout } = await run(command, ['--yjit', '-e', DESCRIBE_RUBY]);
    const [executable, description] = stdout.split('\n');
    return { executable, description };
  } catch {
    return undefined;
  }
}

async function installRuby(folder) {
  console.error(`Installing Ruby from conda-forge into ${folder}`);
  const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
  try {
    await run('micromamba', ['create', ...options, '--prefix', path.join(folder, 'env'), ...CONDA_PACKAGES]);
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
    throw new Error(
      'Sidekiq 8 needs Ruby 3.2 or later, with YJIT for the benchmark. Put such a Ruby on PATH, or install ' +
        'micromamba, which this script then uses to fetch one.',
      { cause: error },
    );
  }
}

async function findRuby({ yjit }) {
  const onPath = await describeRuby('ruby');
  if (onPath && (!yjit || onPath.description.includes('+YJIT'))) return onPath;

  const folder = await cachedFolder('ruby', CONDA_PACKAGES, installRuby);
  const installed = await describeRuby(path.join(folder, 'env', 'bin', 'ruby'));
  if (!installed) throw new Error(`The Ruby in ${folder} does not start. Delete its parent folder and try again.`);
  return installed;
}

function environment(ruby, gemHome) {
  return {
    PATH: [path.dirname(ruby.executable), process.env.PATH].join(path.delimiter),
    GEM_HOME: gemHome,
    GEM_PATH: gemHome,
    // Replaces whatever Bundler put here, and reads text as UTF-8 whatever the locale.
    RUBYOPT: '-EUTF-8',
  };
}

/**
 * Makes sure that a gem set is installed. Gives the `ruby` executable, the `sidekiq` script for it to run, and the
 * variables (`env`) that both need on top of the caller's.
 */
async function setUpSidekiq(gemSet, { yjit = false } = {}) {
  const gems = GEM_SETS[gemSet];
  if (!gems) throw new Error(`There is no gem set "${gemSet}". Choose from ${Object.keys(GEM_SETS).join(', ')}.`);

  const ruby = await findRuby({ yjit });
  const gemHome = await cachedFolder(`sidekiq-${gemSet}`, [ruby, gems], async (folder) => {
    console.error(`Installing ${gems.join(' ')} into ${folder}`);
    // GEM_HOME alone would lose to a gemrc that names a home, as conda-forge's does.
    const options = ['--install-dir', folder, '--no-document', '--minimal-deps'];
    await run(ruby.executable, ['-S', 'gem', 'install', ...options, ...gems], {
      env: { ...process.env, ...environment(ruby, folder) },
    });
  });
  return { ruby: ruby.executable, sidekiq: path.join(gemHome, 'bin', 'sidekiq'), env: environment(ruby, gemHome) };
}

async function setUpGemSets(names = Object.keys(GEM_SETS)) {
  await findRuby({ yjit: false });
  await Promise.all(names.map((name) => setUpSidekiq(name)));
}

if (require.main === module) {
  setUpGemSets(process.argv.length > 2 ? process.argv.slice(2) : undefined).catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}

module.exports = { setUpGemSets, setUpSidekiq };
