import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, BlockList, isIP, isIPv6 } from 'node:net';
import type { Command } from 'commander';
import { describeError, PillionError, show } from '../../errors';
import type { Credentials } from '../../web';
import { addApplicationFlags, addExamples, type ApplicationFlags, port, repeated } from '../flags';
import { loadApplication } from '../load-application';

interface WebFlags extends ApplicationFlags {
  port: number;
  host: string;
  allowHost?: string[];
  readOnly?: boolean;
}

export function define(command: Command): void {
  addApplicationFlags(command)
    .option('-p, --port <port>', 'listen on this port; 0 takes a free one', port, 7433)
    .option('--host <address>', 'listen on this address; any but loopback needs PILLION_WEB_PASSWORD', '127.0.0.1')
    .option('--allow-host <name>', 'answer to this host name too; repeatable', repeated(String))
    .option('--read-only', 'hide every action and refuse every change')
    .action(serve);
  addExamples(command, {
    'For this machine only': 'pillion web',
    'With the settings of your application, which the organizations page needs': 'pillion web -r ./workers',
    'For a team, who sign in as "pillion"':
      'PILLION_WEB_PASSWORD=... pillion web --host 0.0.0.0 --allow-host jobs.example.com',
  });
}

async function serve(flags: WebFlags): Promise<void> {
  const { pillion } = await loadApplication(flags);
  const { host, allowHost = [], readOnly } = flags;
  const credentials = credentialsFrom(process.env);
  if (!credentials && !isLoopback(host)) {
    throw new PillionError(
      `Other machines could reach the dashboard on ${show(host)}. Set PILLION_WEB_PASSWORD, or leave --host out.`,
    );
  }

  const { dashboard } = await import('../../web/index.js');
  const name = isIPv6(host) ? `[${host}]` : host;
  const server = createServer(
    dashboard({ pillion, authorize: credentials ?? 'everyone', hosts: [name, ...allowHost], readOnly }),
  );
  await pillion.redis.run((redis) => redis.ping());
  await once(server.listen(flags.port, host), 'listening').catch((error) => {
    throw new PillionError(`${describeError(error).message}. Choose another --port or --host.`);
  });
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  console.log(`The dashboard is at http://${name}:${(server.address() as AddressInfo).port}/`);
  await stopped;
}

/** Not from flags, which every user of the machine can see. */
function credentialsFrom({
  PILLION_WEB_USERNAME: username,
  PILLION_WEB_PASSWORD: password,
}: NodeJS.ProcessEnv): Credentials | undefined {
  if (password) return { username: username || 'pillion', password };
  if (username || password === '')
    throw new PillionError('PILLION_WEB_PASSWORD is empty. Give it a value, or unset it and PILLION_WEB_USERNAME.');
  return undefined;
}

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return host === 'localhost' || (isIP(host) > 0 && loopback.check(host, isIPv6(host) ? 'ipv6' : 'ipv4'));
}
