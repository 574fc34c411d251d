import fs from 'node:fs';
import net from 'node:net';
import { checkout, eventually, startNode } from '../support';

const OWNER = `
  const { startRedisServer } = require('./bin/setup/redis');
  const { startPostgresServer } = require('./bin/setup/postgres');
  Promise.all([startRedisServer(), startPostgresServer()]).then((servers) => {
    console.log(JSON.stringify({ message: 'started', servers }));
  });
`;

function isListening(port: number) {
  return new Promise((resolve) => {
    const socket = net.connect(port, '127.0.0.1', () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });
}

test.each(['SIGINT', 'SIGKILL'] as const)('no server or file outlives a %s of their owner', async (signal) => {
  const owner = startNode({ args: ['-e', OWNER], cwd: checkout });
  const { servers } = await owner.waitForLog('started');
  const traces = () => Promise.all(servers.flatMap(({ port, folder }) => [isListening(port), fs.existsSync(folder)]));
  expect(await traces()).toEqual([true, true, true, true]);

  await owner.stop(signal);
  await eventually(async () => expect(await traces()).toEqual([false, false, false, false]));
});
