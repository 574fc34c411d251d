// Plays the demo on throwaway servers: one process enqueues, and the `pillion` command runs the jobs.
const { spawn } = require('node:child_process');
const events = require('node:events');
const path = require('node:path');
const readline = require('node:readline');
const { killOnExit } = require('../../bin/setup/janitor');
const { startPostgresServer } = require('../../bin/setup/postgres');
const { startRedisServer } = require('../../bin/setup/redis');

const PILLION = path.join(__dirname, '../../bin/pillion.js');

function startNode(args, env, stdout = 'inherit') {
  const stdio = ['ignore', stdout, 'inherit'];
  const child = spawn(process.execPath, args, { cwd: __dirname, env: { ...process.env, ...env }, stdio });
  const succeeded = events.once(killOnExit(child), 'exit').then(([code, signal]) => {
    if (code !== 0) throw new Error(`"node ${args.join(' ')}" ended with ${code ?? signal}.`);
  });
  return { child, succeeded };
}

/** Runs `pillion web` for as long as `work` takes, and gives that the line with its address. */
async function withDashboard(env, work) {
  const web = startNode([PILLION, 'web', '--port', '0', '-r', './workers.ts'], env, 'pipe');
  try {
    const [line] = await Promise.race([events.once(readline.createInterface(web.child.stdout), 'line'), web.succeeded]);
    console.log(line);
    await work(line);
  } finally {
    web.child.kill();
    await web.succeeded;
  }
}

/** With no terminal, nobody is there to look. */
async function leaveTimeToLook(addressLine) {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return;
  console.log(`\n${addressLine}\nHave a look, then press Enter to finish.`);
  const input = readline.createInterface(process.stdin);
  await Promise.race([events.once(input, 'line'), events.once(input, 'close')]);
  input.close();
}

async function play(env, addressLine) {
  console.log('\n1. examples/demo/enqueue.ts enqueues five jobs, and prints their ids.\n');
  await startNode(['--import', 'tsx', 'enqueue.ts'], env).succeeded;

  console.log('\n2. "pillion -r ./workers.ts" runs them, and retries the one that fails.\n');
  const pillion = startNode([PILLION, '-r', './workers.ts'], env);
  let script;
  try {
    for (const file of ['report.ts', 'maintenance.ts']) {
      script = startNode(['--import', 'tsx', file], env);
      await Promise.race([script.succeeded, pillion.succeeded]);
    }
    await leaveTimeToLook(addressLine);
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
    const env = { REDIS_URL: redis.url, DATABASE_URL: postgres.url };
    await withDashboard(env, (addressLine) => play(env, addressLine));
  } finally {
    await Promise.all(servers.map((server) => server.remove()));
  }
  console.log('\nBoth servers are gone. The code is in examples/demo.');
}

module.exports = { runDemo };
