import fs from 'node:fs';
import path from 'node:path';
import { eventually, run, startProcess } from '../support';

/** A user's first worker. It writes its result to a file named after its job. */
export const WORKERS = `
  import { writeFile } from 'node:fs/promises';
  import { ApplicationWorker, worker } from 'pillion';

  @worker({ name: 'GreetingWorker', featureCategory: 'users', urgency: 'low', idempotent: true })
  export class GreetingWorker extends ApplicationWorker {
    async perform(name: string) {
      await writeFile(this.jid, \`Hello, \${name}\`);
    }
  }
`;

const ENQUEUE = `remoteWorker('GreetingWorker', { queue: 'pillion' }).performAsync(process.argv[2]).then(console.log);`;

export const SCRIPTS = {
  'enqueue.cjs': `const { remoteWorker } = require('pillion'); ${ENQUEUE}`,
  'enqueue.mjs': `import { remoteWorker } from 'pillion'; ${ENQUEUE}`,
};

/** Runs a script that enqueues a greeting, prints the jid and has to exit by itself. */
export async function enqueue(cwd: string, redisUrl: string, script: string, name: string) {
  return (await run(process.execPath, { args: [script, name], cwd, env: { REDIS_URL: redisUrl } })).trim();
}

/** Starts the installed CLI, and gives what it wrote for these jobs. */
export async function greetings(cwd: string, redisUrl: string, jids: string[], workers = './workers.ts') {
  const cli = path.join(cwd, 'node_modules/.bin/pillion');
  const server = await startProcess(cli, { args: ['-r', workers], cwd, env: { REDIS_URL: redisUrl } }).ready();
  await eventually(() => expect(jids.filter((jid) => !fs.existsSync(path.join(cwd, jid)))).toEqual([]));
  expect(await server.stop()).toEqual({ code: 0, signal: null });
  return jids.map((jid) => fs.readFileSync(path.join(cwd, jid), 'utf8'));
}
