// Installs the real Sidekiq gems, for the interoperability specs and the benchmark.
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

const DESCRIBE_RUBY = `
  abort "This is Ruby #{RUBY_VERSION}." if RUBY_VERSION.to_i < 4
  puts RbConfig.ruby, RUBY_DESCRIPTION
`;

async function findRuby() {
  try {
    const { stdout } = await run('ruby', ['--yjit', '-e', DESCRIBE_RUBY]);
    const [executable, description] = stdout.split('\n');
    return { executable, description };
  } catch (error) {
    const reason = error.stderr?.trim() || 'There is none.';
    throw new Error(`Running Sidekiq takes Ruby 4.0 or later on PATH. ${reason}`, { cause: error });
  }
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

  const ruby = await findRuby();
  if (yjit && !ruby.description.includes('+YJIT')) {
    throw new Error(
      `The benchmark runs Sidekiq with YJIT. Put a Ruby that has it on PATH: this is ${ruby.description}.`,
    );
  }
  const gemHome = await cachedFolder(`sidekiq-${gemSet}`, [ruby, gems], async (folder) => {
    console.error(`Installing ${gems.join(' ')} into ${folder}`);
    // GEM_HOME alone would lose to a gemrc that names folders.
    const folders = ['--install-dir', folder, '--bindir', path.join(folder, 'bin')];
    const options = [...folders, '--no-document', '--minimal-deps'];
    await run(ruby.executable, ['-S', 'gem', 'install', ...options, ...gems], {
      env: { ...process.env, ...environment(ruby, folder) },
    });
  });
  return { ruby: ruby.executable, sidekiq: path.join(gemHome, 'bin', 'sidekiq'), env: environment(ruby, gemHome) };
}

async function setUpGemSets(names = Object.keys(GEM_SETS)) {
  await Promise.all(names.map((name) => setUpSidekiq(name)));
}

if (require.main === module) {
  setUpGemSets(process.argv.length > 2 ? process.argv.slice(2) : undefined).catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}

module.exports = { setUpGemSets, setUpSidekiq };
