const fs = require('node:fs');
const path = require('node:path');
const { installPackages, installedVersion, npm } = require('../node/install');
const { COUNT_QUEUED, workerFlags } = require('../sidekiq-protocol');

const CHECKOUT = path.join(__dirname, '..', '..', '..');

// One script, because recovery moves jobs back to the queue.
const COUNT_UNFINISHED = `
  ${COUNT_QUEUED}
  for _, key in ipairs(redis.call('KEYS', 'pillion:inflight:*')) do count = count + redis.call('HLEN', key) end
  return count
`;

/** Pillion is measured as users get it: packed, installed elsewhere, and started by its command. */
module.exports = async (scratch) => {
  const cwd = fs.mkdtempSync(path.join(scratch, 'pillion-'));
  await npm(CHECKOUT, 'pack', '--pack-destination', cwd);
  await installPackages(cwd, [path.join(cwd, fs.readdirSync(cwd)[0])]);
  const cli = [
    process.execPath,
    path.join(cwd, 'node_modules', '.bin', 'pillion'),
    '-r',
    path.join(__dirname, 'worker.js'),
  ];

  return {
    version: `Pillion ${installedVersion(cwd, 'pillion')}`,
    worker: (settings) => ({
      command: [...cli, ...workerFlags(settings), ...(settings.jobLogs ? [] : ['--no-job-logs'])],
      cwd,
    }),
    dashboard: ({ port }) => ({ command: [...cli.slice(0, 2), 'web', '--port', String(port)], cwd }),
    producer: () => ({ command: [process.execPath, path.join(__dirname, 'producer.js')], cwd }),
    unfinished: (redis) => redis.eval(COUNT_UNFINISHED, 0),
  };
};
