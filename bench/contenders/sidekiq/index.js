const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { setUpSidekiq } = require('../../../bin/setup/ruby');
const { COUNT_QUEUED, workerFlags } = require('../sidekiq-protocol');

const DESCRIBE = 'print "Sidekiq #{Sidekiq::VERSION} on Ruby #{RUBY_VERSION} with YJIT"';

module.exports = async () => {
  const { ruby, sidekiq, env } = await setUpSidekiq('8', { yjit: true });
  const cli = [ruby, '--yjit', sidekiq, '-e', 'production', '-r', path.join(__dirname, 'worker.rb')];

  return {
    version: execFileSync(ruby, ['-r', 'sidekiq/version', '-e', DESCRIBE], { env, encoding: 'utf8' }),
    worker: (settings) => ({ command: [...cli, ...workerFlags(settings)], env }),
    producer: () => ({ command: [ruby, '--yjit', path.join(__dirname, 'producer.rb')], env }),
    // Sidekiq keeps no record of a job that it has fetched.
    unfinished: (redis) => redis.eval(`${COUNT_QUEUED} return count`, 0),
  };
};
