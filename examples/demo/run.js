// Plays the demo on throwaway servers: one process enqueues, and the `pillion` command runs the jobs.
const { spawn } = require('node:child_process');
const events = require('node:events');
const path = require('node:path');
const { killOnExit } = require('../../bin/setup/janitor');
const { startPostgresServer } = require('../../bin/setup/postgres');
const { startRedisServer } = require('../../bin/setup/redis');

function startNode(args, env) {
  const child = spawn(process.execPath, args, { cwd: __dirname, env: { ...process.env, ...env }, stdio: 'inherit' });
  const succeeded = events.once(killOnExit(child), 'exit').then(([code, signal]) => {
    if (code !== 0) throw new Error(`"node ${args.join(' ')}" ended with ${code ?? signal}.`);
  });
  return { child, succeeded };
}

async function play(env) {
  console.log('\n1. examples/demo/enqueue.ts enqueues five jobs, and prints their ids.\n');
  await startNode(['--import', 'tsx', 'enqueue.ts'], env).succeeded;

  console.log('\n2. "pillion -r ./workers.ts" runs them, and retries the one that fails.\n');
  const pillion = startNode([path.join(__dirname, '../../bin/pillion.js'), '-r', './workers.ts'], env);
  let script;
  try {
    for (const file of ['report.ts', 'maintenance.ts']) {
      script = startNode(['--import', 'tsx', file], env);
      await Promise.race([script.succeeded, pillion.succeeded]);
    }
    console.log('\n7. TERM stops the process.\n');
  } finally {
    script.child.kill();
    pillion.child.kill();
  }
  await pillion.succeeded;
}

async function runDemo() {
  const servers = [];
  try {
    for (const start of [startRedisServer, startPostgresServer]) servers.push(await start());
    const [redis, postgres] = servers;
    console.log(`Started a throwaway Redis on port ${redis.port} and a PostgreSQL on port ${postgres.port}.`);
    await play({ REDIS_URL: redis.url, DATABASE_URL: postgres.url });
  } finally {
    await Promise.all(servers.map((server) => server.remove()));
  }
  console.log('\nBoth servers are gone. The code is in examples/demo.');
}

module.exports = { runDemo };
