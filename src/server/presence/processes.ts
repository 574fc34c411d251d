import { keys } from '../../protocol/keys';
import { type Connection, replies } from '../../redis/connection';

export interface LiveProcess {
  identity: string;
  isRuby: boolean;
  queues: string[];
  /** All that its heartbeat says of it. Empty if that cannot be read. */
  info: Record<string, unknown>;
}

interface ProcessInfo extends Record<string, unknown> {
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

export function readInfo(json: string): Omit<LiveProcess, 'identity'> {
  try {
    const info = JSON.parse(json) as ProcessInfo;
    const queues = Array.isArray(info.queues)
      ? info.queues.map(String)
      : Object.values(info.capsules ?? {}).flatMap(({ weights = {} }) => Object.keys(weights));
    return { isRuby: !info.pillion, queues, info };
  } catch {
    return { isRuby: true, queues: [], info: {} };
  }
}
