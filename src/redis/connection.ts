import type { Redis } from 'ioredis';
import { PillionError } from '../errors';
import { Patience } from '../support/patience';
import { ignore } from '../support/promises';
import { describeAddress, type RedisAddress } from './address';
import { connect } from './connect';
import { isPassingRefusal, isReplyError, LostReplyError, RedisUnavailableError } from './errors';
import type { Script, ScriptArgument } from './script';
import { Spinner } from './spinner';

export interface ConnectionOptions {
  /** How long Redis may stay silent about a command before the connection counts as broken. */
  silenceMs?: number;
  /** For an owner that will call `disconnect` itself. */
  keepOpen?: boolean;
  /** Spends a little CPU time to hear sooner from a Redis that answers within microseconds. */
  spins?: boolean;
  /** Prepares each new connection. */
  onConnect?: (redis: Redis) => Promise<void>;
  onDisconnect?: () => void;
}

const SENTINEL_IDLE_MS = 1000;

/**
 * A connection that opens when it is needed, and sends each command at most once. When it fails, the error says
 * whether the command was sent. While idle it does not keep the process alive.
 */
export class Connection {
  private redis: Redis | undefined;
  private connecting: Promise<Redis> | undefined;
  private readonly waiting: Patience[] = [];
  private readonly spinner = new Spinner();
  private readonly dropped = new WeakSet<Redis>();
  private idleTimer: NodeJS.Timeout | undefined;

  /** @internal */
  constructor(
    private readonly address: () => RedisAddress,
    private readonly options: ConnectionOptions = {},
  ) {}

  /** @internal */
  get isOpen(): boolean {
    return this.redis?.status === 'ready';
  }

  /** @internal */
  async open(): Promise<Redis> {
    if (this.redis?.status === 'ready') return this.redis;
    return (this.connecting ??= this.openAnew().finally(() => (this.connecting = undefined)));
  }

  /** Runs `commands`, which should do nothing slow besides talking to Redis. */
  run<T>(commands: (redis: Redis) => Promise<T>): Promise<T> {
    return this.isOpen ? this.runOn(this.redis!, commands) : this.open().then((redis) => this.runOn(redis, commands));
  }

  /** @internal */
  script<Reply>(script: Script, ...args: ScriptArgument[]): Promise<Reply> {
    return this.run((redis) => script.run<Reply>(redis, args));
  }

  /** Closes the connection and fails what is in flight. The next command opens another. */
  disconnect(): void {
    if (this.redis) this.drop(this.redis);
    this.connecting?.then((redis) => this.drop(redis), ignore);
  }

  private async runOn<T>(redis: Redis, commands: (redis: Redis) => Promise<T>): Promise<T> {
    const patience = new Patience(this.options.silenceMs ?? 5000, () => this.drop(redis));
    this.waiting.push(patience);
    try {
      const reply = commands(redis);
      if (this.options.spins && this.waiting.length === 1) this.spinner.start();
      return await reply;
    } catch (error) {
      throw this.classify(error, redis);
    } finally {
      this.spinner.stop();
      patience.cancel();
      this.waiting.splice(this.waiting.indexOf(patience), 1);
      this.idleTimer?.refresh();
    }
  }

  private async openAnew(): Promise<Redis> {
    const address = this.address();
    const redis = await connect(address);
    this.redis = redis;
    redis.stream.unref();
    redis.stream.on('data', () => this.waiting.forEach((patience) => patience.renew()));
    redis.once('end', () => this.drop(redis));
    if (address.sentinels && !this.options.keepOpen) {
      // ioredis's connections to the sentinels would keep a script from exiting.
      this.idleTimer = setTimeout(() => this.waiting.length === 0 && this.drop(redis), SENTINEL_IDLE_MS).unref();
    }
    // Not through `run`: if the connection has closed already, that would wait for this very opening.
    if (this.options.onConnect) await this.runOn(redis, this.options.onConnect);
    return redis;
  }

  private drop(redis: Redis): void {
    // Every command in flight comes here, and each `disconnect` adds a listener to the socket.
    if (redis.status !== 'end' && !this.dropped.has(redis)) redis.disconnect();
    this.dropped.add(redis);
    redis.stream.destroy();
    if (this.redis !== redis) return;
    this.redis = undefined;
    clearTimeout(this.idleTimer);
    this.options.onDisconnect?.();
  }

  private classify(error: unknown, redis: Redis): unknown {
    const place = `Redis at ${describeAddress(this.address())}`;
    if (isReplyError(error)) {
      // A transaction's own error says only that it was discarded.
      const [answer = error] = (error as { previousErrors?: Error[] }).previousErrors ?? [];
      // A new error, because ioredis's carries the command's arguments, and so the jobs'.
      if (!isPassingRefusal(answer)) return new PillionError(`${place} answered: ${answer.message}`);
      this.drop(redis);
      return new RedisUnavailableError(`${place} is not taking writes: ${answer.message}`);
    }
    if (redis.status === 'ready' && redis.stream.writable) return error;
    this.drop(redis);
    return new LostReplyError(`The connection to ${place} was lost before it replied.`);
  }
}

/** Runs a pipeline or a transaction, and throws the first error among its replies. */
export async function replies<T = unknown>(batch: { exec(): Promise<[Error | null, unknown][] | null> }): Promise<T[]> {
  const results = await batch.exec().catch((error: Error & { previousErrors?: Error[] }) => {
    // EXECABORT does not say why Redis refused a transaction, such as for being full or a replica.
    throw error.previousErrors?.[0] ?? error;
  });
  return (results ?? []).map(([error, reply]) => {
    if (error) throw error;
    return reply as T;
  });
}
