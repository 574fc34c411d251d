import type { Pillion } from '../../pillion';
import { keys } from '../../protocol/keys';
import { describeAddress } from '../../redis/address';
import { replies } from '../../redis/connection';
import { evictionWarning } from '../../server/presence/eviction';
import { queueNames } from '../queue-names';
import { ok, orElse, problem, type Verdict, warning } from './finding';

const SCAN_MS = 200;
const NEARLY_FULL = 0.9;

export async function checkConnection({ redis, redisAddress }: Pillion): Promise<Verdict[]> {
  const hello = (await redis.run((client) => client.call('HELLO'))) as string[];
  const field = (name: string) => hello[hello.indexOf(name) + 1];
  const server = `${field('server')} ${field('version')} at ${describeAddress(redisAddress)}`;
  const replication = await redis.run((client) => client.info('replication')).catch(() => '');
  // The field is there only while min-replicas-to-write is set.
  if (!field('version')?.startsWith('6.') || !replication.includes('min_slaves_good_slaves:')) {
    return [ok(`Connected to ${server}.`)];
  }
  return [
    warning(
      `${server} does not apply min-replicas-to-write to scripts, so a master that has lost its replicas still ` +
        'takes jobs. Upgrade to Redis 7 or later.',
    ),
  ];
}

export async function checkMemory({ redis }: Pillion): Promise<Verdict[]> {
  const eviction = await evictionWarning(redis);
  if (eviction) return [problem(eviction)];
  const info = await redis.run((client) => client.info('memory')).catch(() => '');
  if (!info.includes('maxmemory_policy:')) {
    return [warning('Redis does not tell its maxmemory-policy. Make sure that it is noeviction.')];
  }
  const [used, limit] = [/^used_memory:(\d+)/m, /^maxmemory:(\d+)/m].map((field) => Number(field.exec(info)?.[1]));
  if (!limit || used! < limit * NEARLY_FULL) return [ok('The maxmemory-policy is noeviction.')];
  return [warning(`Redis uses ${Math.round((used! / limit) * 100)}% of maxmemory, and refuses new jobs when full.`)];
}

export async function checkKeyTypes(pillion: Pillion): Promise<Verdict[]> {
  const wrongAmong = async (expected: [key: string, type: string][]) => {
    const commands = expected.map(([key]) => ['type', key]);
    const types = await pillion.redis.run((client) => replies<string>(client.pipeline(commands)));
    return expected.flatMap(([key, type], index) =>
      [type, 'none'].includes(types[index]!)
        ? []
        : problem(`The key ${key} is a ${types[index]}, and must be a ${type}. Rename or delete it.`),
    );
  };
  const wrong = await wrongAmong([
    ...[keys.queues, keys.pausedQueues, keys.processes].map((key): [string, string] => [key, 'set']),
    ...[keys.schedule, keys.retry, keys.dead].map((key): [string, string] => [key, 'zset']),
  ]);
  if (wrong.length > 0) return wrong;
  const queues = (await queueNames(pillion)).map((name): [string, string] => [keys.queue(name), 'list']);
  return orElse(await wrongAmong(queues), "Sidekiq's keys have the right types.");
}

/** redis-namespace puts `<namespace>:` before every key, and Sidekiq always keeps a set named `queues`. */
export async function checkNamespaces({ redis }: Pillion): Promise<Verdict[]> {
  const suffix = `:${keys.queues}`;
  const deadline = performance.now() + SCAN_MS;
  const found = new Set<string>();
  let cursor = '0';
  do {
    const [next, names] = await redis.run((client) =>
      client.scan(cursor, 'MATCH', `*${suffix}`, 'COUNT', 2000, 'TYPE', 'set'),
    );
    for (const name of names) if (!name.startsWith('pillion:')) found.add(name.slice(0, -suffix.length));
    cursor = next;
  } while (cursor !== '0' && performance.now() < deadline);
  const verdicts = [...found].map((namespace) =>
    warning(`Sidekiq has keys under the namespace ${namespace}. Pillion cannot see those jobs: remove the namespace.`),
  );
  if (verdicts.length > 0 || cursor === '0') return orElse(verdicts, 'No namespaced Sidekiq keys.');
  return [warning(`There are too many keys to search for a namespace. Run: redis-cli --scan --pattern '*${suffix}'`)];
}
