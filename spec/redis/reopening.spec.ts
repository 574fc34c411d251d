import { once } from 'node:events';
import { connect } from '../../src/redis/connect';
import { Connection } from '../../src/redis/connection';
import { LostReplyError } from '../../src/redis/errors';
import { onCleanup, useRedis } from '../support';

jest.mock('../../src/redis/connect', () => ({
  connect: jest.fn(jest.requireActual('../../src/redis/connect').connect),
}));

const redis = useRedis();

it('fails, and then opens anew, when Redis hangs up before the connection has been prepared', async () => {
  // Under Sentinel a new connection stands idle while its master is confirmed.
  jest.mocked(connect).mockImplementationOnce(async (address) => {
    const client = await jest.requireActual('../../src/redis/connect').connect(address);
    const id = await client.client('ID');
    await Promise.all([redis.client.client('KILL', 'ID', id), once(client, 'end')]);
    return client;
  });
  const onConnect = (client) => client.client('SETNAME', 'prepared');
  const connection = new Connection(() => ({ host: '127.0.0.1', port: redis.port }), { onConnect });
  onCleanup(() => connection.disconnect());

  await expect(connection.open()).rejects.toThrow(LostReplyError);
  expect(await connection.run((client) => client.client('GETNAME'))).toBe('prepared');
});
