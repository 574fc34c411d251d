import type { Redis } from 'ioredis';
import type { RedisAddress } from '../../redis/address';
import { Connection } from '../../redis/connection';
import { isOutage, isReplyError } from '../../redis/errors';
import { Loop } from '../../support/loop';

const INVALIDATIONS = '__redis__:invalidate';
const SAFETY_POLL_MS = 5000;
const UNTRACKED_POLL_MS = 200;

/**
 * Tells listeners when a key may have changed, whoever changed it. Redis's key tracking does so at once, on one
 * connection for any number of keys. A poll covers missed messages, and servers that refuse tracking.
 */
export class Wakeups {
  private readonly listeners = new Map<string, (() => void)[]>();
  private readonly connection: Connection;
  private loop: Loop | undefined;
  private isTracking = false;

  constructor(
    address: RedisAddress,
    private readonly onRefusal: (reason: string) => void,
  ) {
    this.connection = new Connection(() => address, {
      keepOpen: true,
      onConnect: (redis) => this.track(redis),
      onDisconnect: () => this.loop?.wake(),
    });
  }

  watch(key: string, listener: () => void): void {
    this.listeners.set(key, [...(this.listeners.get(key) ?? []), listener]);
    // The next connection tracks the new key too.
    this.reconnect();
  }

  /** Needed after a failover too: this connection never writes, so a demoted master would never turn it away. */
  reconnect(): void {
    if (this.loop) this.connection.disconnect();
  }

  start(onError: (error: unknown) => void): void {
    this.loop = new Loop(() => this.poll(), { intervalMs: SAFETY_POLL_MS, restMs: UNTRACKED_POLL_MS, onError });
  }

  stop(): void {
    void this.loop?.stop();
    this.connection.disconnect();
  }

  private async poll(): Promise<number> {
    try {
      // A ping finds a connection that has died without a word. Where nothing is tracked, that does not matter.
      await (this.isTracking ? this.connection.run((redis) => redis.ping()) : this.connection.open());
      return this.isTracking ? SAFETY_POLL_MS : UNTRACKED_POLL_MS;
    } catch (error) {
      if (!isOutage(error)) throw error;
      return UNTRACKED_POLL_MS;
    } finally {
      this.wake(this.listeners.keys());
    }
  }

  private async track(redis: Redis): Promise<void> {
    this.isTracking = false;
    // The message is a list of keys, or null after a flush.
    redis.on('messageBuffer', (_channel, changed) =>
      this.wake((changed as unknown as Buffer[] | null)?.map(String) ?? this.listeners.keys()),
    );
    try {
      const prefixes = withoutOverlaps([...this.listeners.keys()]).flatMap((prefix) => ['PREFIX', prefix]);
      await redis.call('CLIENT', 'TRACKING', 'ON', 'REDIRECT', await redis.client('ID'), 'BCAST', ...prefixes);
      await redis.subscribe(INVALIDATIONS);
      this.isTracking = true;
    } catch (error) {
      if (!isReplyError(error)) throw error;
      this.onRefusal(error.message);
    }
  }

  private wake(keys: Iterable<string>): void {
    const listeners = new Set([...keys].flatMap((key) => this.listeners.get(key) ?? []));
    for (const listener of listeners) listener();
  }
}

/** Redis refuses a prefix that another one covers. */
function withoutOverlaps(keys: string[]): string[] {
  const prefixes: string[] = [];
  for (const key of keys.sort()) if (prefixes.length === 0 || !key.startsWith(prefixes.at(-1)!)) prefixes.push(key);
  return prefixes;
}
