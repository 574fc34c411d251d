import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import { PillionError } from '../errors';
import { Patience } from '../support/patience';
import { ignore } from '../support/promises';
import { describeAddress, type RedisAddress } from './address';
import { isPassingRefusal, isReplyError, RedisUnavailableError } from './errors';

const CONNECT_TIMEOUT_MS = 4000;

// ioredis would queue, resend and reconnect out of sight, and so send a job late or twice. Here a client lives for
// one connection, and its owner decides what to send again.
const ONE_CONNECTION_ONLY = {
  lazyConnect: true,
  retryStrategy: null,
  sentinelRetryStrategy: () => null,
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  enableReadyCheck: false,
  disableClientInfo: true,
  disconnectTimeout: 0,
  protocol: 2,
} as const;

/** Opens one connection to a master that Pillion can work with. */
export async function connect(address: RedisAddress): Promise<Redis> {
  const redis = new Redis(clientOptions(address));
  // ioredis only emits a failed SELECT, and would go on in database 0.
  const failure = Promise.withResolvers<never>();
  redis.on('error', failure.reject);
  let unansweredSentinels = 0;
  redis.on('sentinelError', () => unansweredSentinels++);
  const open = async () => {
    await redis.connect();
    await checkServer(redis, address);
    const sentinels = address.sentinels?.slice(unansweredSentinels);
    if (sentinels) await confirmMaster(redis, { ...address, sentinels });
  };
  const patience = new Patience(CONNECT_TIMEOUT_MS, () => failure.reject(new Error('the connection timed out')));
  try {
    await Promise.race([failure.promise, open()]);
    return redis;
  } catch (error) {
    redis.disconnect();
    throw explain(error as NodeJS.ErrnoException, address);
  } finally {
    patience.cancel();
  }
}

function clientOptions(address: RedisAddress): RedisOptions {
  const { tls, host, sentinels } = address;
  return {
    ...address,
    ...ONE_CONNECTION_ONLY,
    // Hosted Redis routes by the name in the handshake, which Node sends only when told to.
    tls: tls && { servername: host && !isIP(host) ? host : undefined, ...tls },
    ...(sentinels && {
      sentinels: [...sentinels],
      failoverDetector: true,
      enableTLSForSentinelMode: Boolean(tls),
      sentinelTLS: tls,
      // Short, so that one silent sentinel leaves time to ask the next.
      sentinelCommandTimeout: 1000,
    }),
  };
}

async function checkServer(redis: Redis, address: RedisAddress): Promise<void> {
  const hello = (await redis.call('HELLO')) as string[];
  const field = (name: string) => hello[hello.indexOf(name) + 1];
  const place = `Redis at ${describeAddress(address)}`;
  if (field('mode') === 'cluster') {
    throw new PillionError(`${place} is a Redis Cluster, which Sidekiq's protocol cannot use. Use Sentinel instead.`);
  }
  if (field('mode') === 'sentinel') {
    throw new PillionError(`${place} is a Sentinel. Write its URL as redis+sentinel://host:port/master-name.`);
  }
  if (field('role') !== 'master') throw new Error('it is a replica');
}

/**
 * Asks Sentinel again, now that its announcements are heard. If its first answer was overtaken by a failover, this is
 * the old master, which takes writes after a restart until it is demoted, and then discards them.
 */
async function confirmMaster({ stream }: Redis, address: RedisAddress): Promise<void> {
  const named = new Redis({ ...clientOptions(address), failoverDetector: false, updateSentinels: false });
  named.on('error', ignore);
  try {
    await named.connect();
    const isSame = named.stream.remoteAddress === stream.remoteAddress && named.stream.remotePort === stream.remotePort;
    if (!isSame) throw new Error('Sentinel has just named another master');
  } finally {
    named.disconnect();
  }
}

function explain(error: NodeJS.ErrnoException, address: RedisAddress): PillionError {
  if (error instanceof PillionError) return error;
  const place = `Redis at ${describeAddress(address)}`;
  const message = error.message.replace(/\.$/, '');
  if (!isReplyError(error) || isPassingRefusal(error)) {
    return new RedisUnavailableError(`Cannot reach ${place}: ${message || error.code}. Check REDIS_URL.`);
  }
  // HELLO without arguments came with 6.2.
  if (/(unknown command|wrong number of arguments).*hello/i.test(error.message)) {
    return new PillionError(`${place} is too old. Pillion needs Redis 6.2 or later, or Valkey.`);
  }
  const reason = message.startsWith('NOAUTH') ? 'it needs a password' : message;
  return new PillionError(`${place} refused the connection: ${reason}. Check the user, password and database number.`);
}
