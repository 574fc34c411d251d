const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { setUpSidekiq } = require('../../../bin/setup/ruby');

const DESCRIBE = 'print "Sidekiq #{Sidekiq::VERSION} on Ruby #{RUBY_VERSION} with YJIT"';

module.exports = async () => {
  const { ruby, sidekiq, env } = await setUpSidekiq('8', { yjit: true });
  const cli = [ruby, '--yjit', sidekiq, '-e', 'production', '-r', path.join(__dirname, 'worker.rb')];

  return {
    version: execFileSync(ruby, ['-r', 'sidekiq/version', '-e', DESCRIBE], { env, encoding: 'utf8' }),
    worker: ({ concurrency, queue = 'bench' }) => ({ command: [...cli, '-q', queue, '-c', String(concurrency)], env }),
    producer: () => ({ command: [ruby, '--yjit', path.join(__dirname, 'producer.rb')], env }),
    // Sidekiq keeps no record of a job that it has fetched.
    unfinished: (redis) => redis.llen('queue:bench'),
  };
};
