import { startPillion, tempProject } from '../support';

const NAMES = '{ ApplicationWorker, configure, remoteWorker, worker }';

export const IMPORT = `import ${NAMES} from 'pillion';\n`;
export const REQUIRE = `const ${NAMES} = require('pillion');\n`;

const metadata = (name, queue) =>
  JSON.stringify({ name, queue, featureCategory: 'specs', urgency: 'low', idempotent: true });

const SAY_RAN = 'this.logger.info(`ran ${label}`)';

export function typeScriptWorker(name, queue = 'pillion') {
  return `${IMPORT}@worker(${metadata(name, queue)})
    export class ${name} extends ApplicationWorker { async perform(label: string): Promise<void> { ${SAY_RAN} } }\n`;
}

/** Needs `IMPORT` or `REQUIRE` before it. */
export function javaScriptWorker(name, { queue = 'pillion', perform = SAY_RAN } = {}) {
  return `worker(${metadata(name, queue)})(class extends ApplicationWorker { async perform(label) { ${perform} } });\n`;
}

/** Source for a promise that settles when the spec sends SIGUSR2. It logs `waiting` once that is safe. */
export const UNTIL_RELEASED = `new Promise((resolve) => {
  const timer = setInterval(() => {}, 1000);
  process.once('SIGUSR2', () => resolve(clearInterval(timer)));
  console.log('{"message":"waiting"}');
})`;

/** Runs the CLI in a new project that holds `files`. */
export function pillionIn(files, args: string[], env = {}) {
  const unset = { APP_ENV: undefined, NODE_ENV: undefined, RAILS_ENV: undefined, RACK_ENV: undefined };
  return startPillion({ cwd: tempProject(files), args, env: { ...unset, ...env } });
}

export async function push(client, className, label, queue = 'pillion') {
  const job = JSON.stringify({ class: className, args: [label], queue, jid: `${className}-${label}`, retry: true });
  await client.lpush(`queue:${queue}`, job);
  return job;
}
