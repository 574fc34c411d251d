import { keys } from '../../protocol/keys';
import { type Connection, replies } from '../../redis/connection';

export interface LiveProcess {
  identity: string;
  isRuby: boolean;
  queues: string[];
}

interface ProcessInfo {
  pillion?: string;
  queues?: unknown;
  capsules?: Record<string, { weights?: object }>;
}

/** The live processes in Sidekiq's list. Any that is not Pillion's is taken to be Ruby's. */
export async function findProcesses(connection: Connection): Promise<LiveProcess[]> {
  return connection.run(async (redis) => {
    const identities = await redis.smembers(keys.processes);
    const infos = await replies<string | null>(
      redis.pipeline(identities.map((identity) => ['hget', identity, 'info'])),
    );
    return identities.flatMap((identity, index) => (infos[index] ? [{ identity, ...readInfo(infos[index]) }] : []));
  });
}

export async function findRubyProcesses(connection: Connection): Promise<LiveProcess[]> {
  return (await findProcesses(connection)).filter(({ isRuby }) => isRuby);
}

function readInfo(json: string): Omit<LiveProcess, 'identity'> {
  try {
    const { pillion, queues, capsules = {} } = JSON.parse(json) as ProcessInfo;
    if (Array.isArray(queues)) return { isRuby: !pillion, queues: queues.map(String) };
    return { isRuby: !pillion, queues: Object.values(capsules).flatMap(({ weights = {} }) => Object.keys(weights)) };
  } catch {
    return { isRuby: true, queues: [] };
  }
}
