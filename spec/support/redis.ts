import { Redis } from 'ioredis';
import { startRedisServer } from '../../bin/setup/redis';
import { onCleanup } from './cleanup';

type RedisOptions = Parameters<typeof startRedisServer>[0];

/** A private Redis, removed after the test. Its `client` connects on first use, and again after a restart. */
export async function startRedis(options?: RedisOptions) {
  const server = await startRedisServer(options);
  const client = new Redis(server.url, {
    lazyConnect: true,
    disconnectTimeout: 0,
    retryStrategy: () => 50,
    maxRetriesPerRequest: 200,
  });
  // Specs stop servers on purpose. A command that fails still rejects.
  client.on('error', () => {});
  onCleanup(async () => {
    client.disconnect();
    await server.remove();
  });
  return Object.assign(server, { client });
}

/** One Redis for the spec file, flushed before each test. Read its properties inside tests and hooks. */
export function useRedis(options?: RedisOptions) {
  const redis = {} as { url: string; port: number; client: Redis };
  beforeAll(async () => {
    const { url, port, client } = await startRedis(options);
    Object.assign(redis, { url, port, client });
  });
  beforeEach(() => redis.client.flushall());
  return redis;
}
