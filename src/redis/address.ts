import type { ConnectionOptions } from 'node:tls';
import { PillionError } from '../errors';

/** Where Redis is. What the URL says wins over the separate fields. */
export interface RedisSettings {
  /** `redis://`, `rediss://`, `unix://`, `redis+sentinel://` or `rediss+sentinel://`. */
  url?: string;
  username?: string;
  password?: string;
  db?: number;
  /** Turns TLS on, with these options of `tls.connect`. */
  tls?: ConnectionOptions;
  sentinels?: { host: string; port: number }[];
  /** The master's name, with `sentinels`. */
  name?: string;
  sentinelUsername?: string;
  sentinelPassword?: string;
}

/** Plain data in the shape that ioredis takes, so that it can be handed to another thread. */
export interface RedisAddress extends Omit<RedisSettings, 'url'> {
  host?: string;
  port?: number;
  path?: string;
}

const SENTINEL_URL = /^(rediss?)\+sentinel:\/\/(.*@)?([^/]+)\/([^/?]+)(.*)$/;

export function resolveAddress({ url, ...fields }: RedisSettings): RedisAddress {
  if (url === undefined) {
    if (fields.sentinels && !fields.name)
      throw new PillionError('redis.sentinels needs redis.name, the name of the master.');
    return fields.sentinels ? fields : { host: '127.0.0.1', port: 6379, ...fields };
  }
  try {
    return { ...fields, sentinels: undefined, ...parseUrl(url.trim(), fields) };
  } catch {
    // The URL is not shown: where it cannot be parsed, its password cannot be found and hidden.
    throw new PillionError(
      'The Redis URL cannot be read. Write it as redis://user:password@host:6379/0, rediss://... for TLS, ' +
        'unix:///path/redis.sock?db=0 or redis+sentinel://host:26379,host:26379/master/0, ' +
        'with special characters in the password percent-encoded.',
    );
  }
}

function parseUrl(text: string, fields: RedisAddress): RedisAddress {
  const sentinel = SENTINEL_URL.exec(text);
  if (sentinel) {
    const [, scheme, credentials = '', hosts = '', name = '', rest] = sentinel;
    const { host: _host, port: _port, ...master } = parseUrl(`${scheme}://${credentials}master${rest}`, fields);
    const sentinels = hosts.split(',').map((host) => hostAndPort(new URL(`redis://${host}`), 26379));
    return { ...master, sentinels, name: decodeURIComponent(name) };
  }

  const url = new URL(text);
  const isSocket = url.protocol === 'unix:';
  const db = url.searchParams.get('db') ?? (isSocket ? '' : url.pathname.slice(1));
  if (!/^(rediss?|unix):$/.test(url.protocol) || !/^\d*$/.test(db) || url.hash) throw new TypeError('Invalid URL');
  return {
    ...(isSocket ? { path: decodeURIComponent(url.pathname) } : hostAndPort(url, 6379)),
    ...credentialsOf(url, text, fields),
    db: db ? Number(db) : fields.db,
    tls: fields.tls ?? (url.protocol === 'rediss:' ? {} : undefined),
  };
}

function credentialsOf(url: URL, text: string, fields: RedisAddress): RedisAddress {
  const [username, password] = [url.username, url.password].map(decodeURIComponent);
  // Ruby's client takes the lone word of redis://secret@host for the password.
  const isLoneWord = username && !password && !fields.password && !text.includes(':@');
  if (isLoneWord) return { username: fields.username, password: username };
  return { username: username || fields.username, password: password || fields.password };
}

function hostAndPort(url: URL, defaultPort: number): { host: string; port: number } {
  return { host: url.hostname.replace(/^\[|\]$/g, '') || '127.0.0.1', port: Number(url.port || defaultPort) };
}

/** The address for logs and errors, without credentials. */
export function describeAddress({ sentinels, name, path, host, port, db }: RedisAddress): string {
  const place = sentinels ? `Sentinel master ${name}` : (path ?? `${host}:${port}`);
  return db ? `${place} (database ${db})` : place;
}
