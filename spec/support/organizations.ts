import { type Options, withContext } from 'pillion';
import { eventually } from './eventually';
import { createInstance, defineWorker } from './instance';
import { usePostgres } from './postgres';
import { startPillion } from './processes';
import { tempProject } from './project';
import { useRedis } from './redis';

export const [ACTIVE, INITIALIZATION, MAINTENANCE] = [4, 5, 6];
export const BUFFER_INDEX = 'pillion:holds:maintenance';
export const bufferKey = (id: number | string) => `pillion:held:maintenance:${id}`;

/** A payload as a client would write it. */
export function payloadOf(n: number, fields: object = {}) {
  const job = { class: 'SpecWorker', args: [n], queue: 'pillion', jid: `jid${n}`, 'meta.organization_id': 7 };
  return JSON.stringify({ ...job, ...fields });
}

/** Redis, and a database in which the organizations 7 and 8 are active. */
export function useOrganizations() {
  const redis = useRedis();
  const postgres = usePostgres();
  beforeEach(() =>
    postgres.client.query(`
      CREATE TABLE organizations (id bigint PRIMARY KEY, state smallint NOT NULL, name text);
      INSERT INTO organizations VALUES (7, ${ACTIVE}, 'Acme'), (8, ${ACTIVE}, 'Globex')`),
  );

  /** An instance with one worker, which notes the first argument of each job in `ran`. */
  function instance(options: Options = {}) {
    const ran: unknown[] = [];
    const Worker = defineWorker((n) => ran.push(n), { deduplicate: 'none' });
    const pillion = createInstance({
      redis: redis.url,
      database: { url: postgres.url },
      organizations: true,
      workers: [Worker],
      ...options,
    });
    const errors: Error[] = [];
    pillion.onError((error) => errors.push(error as Error));
    const enqueue = (organizationId: number | string | undefined, arg: unknown, worker = Worker) =>
      withContext({ organizationId }, () => worker.via(pillion).performAsync(arg));
    const logged = (action: string) => pillion.logs.filter((line) => line.action === action);
    return Object.assign(pillion, { ran, errors, enqueue, logged });
  }

  /** Starts the instance's server, and waits until it listens for changes and has loaded the gate. */
  async function serve(pillion: ReturnType<typeof instance>) {
    const before = await listeners();
    const server = await pillion.start();
    await eventually(async () => (await listeners()) > before);
    // The listener expires the gate once, when its own reply arrives.
    await pillion.organizations.stateOf('7');
    await eventually(() => pillion.organizations.gate.isFresh);
    return server;
  }

  async function listeners() {
    const sql = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%' AND state = 'idle'`;
    return (await postgres.client.query(sql)).rowCount;
  }

  /** Runs the CLI with `source` as its worker file. `pillion` is in scope there, and configured. */
  function project(source = '', options: Options = {}) {
    const settings = JSON.stringify({ database: { url: postgres.url }, organizations: true, ...options });
    const cwd = tempProject({
      'workers.js': `const pillion = require('pillion');\npillion.configure(${settings});\n${source}`,
    });
    return (...args: string[]) =>
      startPillion({ cwd, args: [...args, '-r', './workers.js'], env: { REDIS_URL: redis.url } });
  }

  return {
    redis,
    postgres,
    instance,
    serve,
    listeners,
    project,
    /** As Rails would: with no word to Pillion. */
    setState: (id: number, state: number) =>
      postgres.client.query('UPDATE organizations SET state = $2 WHERE id = $1', [id, state]),
    fillBuffer: (id: number | string, entries: (string | Buffer)[]) =>
      redis.client
        .multi()
        .rpush(bufferKey(id), ...entries)
        .sadd(BUFFER_INDEX, id)
        .exec(),
    /** Waits until the buffer has `count` jobs, and gives them. */
    buffered: (id: number | string, count: number) =>
      eventually(async () => {
        expect(await redis.client.llen(bufferKey(id))).toBe(count);
        return redis.client.lrange(bufferKey(id), 0, -1);
      }),
    /** A queue's entries, in the order in which they will run. */
    queued: async (queue = 'pillion') => (await redis.client.lrange(`queue:${queue}`, 0, -1)).reverse(),
  };
}
