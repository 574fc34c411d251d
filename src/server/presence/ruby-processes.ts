import { keys } from '../../protocol/keys';
import { type Connection, replies } from '../../redis/connection';

export interface RubyProcess {
  identity: string;
  queues: string[];
}

interface ProcessInfo {
  pillion?: string;
  queues?: unknown;
  capsules?: Record<string, { weights?: object }>;
}

/** The live processes in Sidekiq's list that are not Pillion's. */
export async function findRubyProcesses(connection: Connection): Promise<RubyProcess[]> {
  return connection.run(async (redis) => {
    const identities = await redis.smembers(keys.processes);
    const infos = await replies<string | null>(
      redis.pipeline(identities.map((identity) => ['hget', identity, 'info'])),
    );
    return identities.flatMap((identity, index) => {
      const queues = rubyQueues(infos[index]);
      return queues ? [{ identity, queues }] : [];
    });
  });
}

function rubyQueues(json: string | null | undefined): string[] | undefined {
  if (!json) return undefined;
  try {
    const { pillion, queues, capsules = {} } = JSON.parse(json) as ProcessInfo;
    if (pillion) return undefined;
    if (Array.isArray(queues)) return queues.map(String);
    return Object.values(capsules).flatMap(({ weights = {} }) => Object.keys(weights));
  } catch {
    return [];
  }
}
