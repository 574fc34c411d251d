import { replies } from '../../src/redis/connection';
import { createInstance, freePort, startRedis } from '../support';

it('tells why Redis refused a transaction', async () => {
  const { url, client } = await startRedis();
  const { redis } = createInstance({ redis: url });
  const transact = () => redis.run((each) => replies(each.multi().set('a', 1)));

  await client.config('SET', 'maxmemory', '1');
  await expect(transact()).rejects.toThrow(/answered: OOM/);

  await client.config('SET', 'maxmemory', '0');
  await client.replicaof('127.0.0.1', await freePort());
  await expect(transact()).rejects.toThrow(/is not taking writes: READONLY/);
  expect(redis.isOpen).toBe(false);
});
