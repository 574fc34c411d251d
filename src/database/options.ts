import * as is from '../settings/rules';

export interface DatabaseOptions {
  /** The primary's URL. It is required; the type admits undefined so that `process.env.DATABASE_URL` fits. */
  url: string | undefined;
  /** The URLs of the primary's streaming replicas. */
  replicas?: readonly string[];
  /** The most connections that jobs hold to each server. Default: 10. */
  poolSize?: number;
}

// pg takes any other text for a database's name, which the server then quotes in its error, password and all.
const url = is.rule(
  'a URL such as postgres://user:password@host:5432/name, with special characters in the password percent-encoded',
  (value) => typeof value === 'string' && /^\s*postgres(ql)?:\/\/[^#]*$/.test(value) && parseUrl(value) !== undefined,
);

export const DATABASE_RULE = is.secret(
  is.shape<DatabaseOptions>({
    url: is.required(is.secret(url)),
    replicas: is.secret(is.listOf(url)),
    poolSize: is.integer(1, 10_000),
  }),
);

/** The server's address for logs and errors, without credentials. */
export function describeUrl(text: string): string {
  const { host, searchParams } = parseUrl(text)!;
  return searchParams.get('host') ?? (host || 'localhost');
}

function parseUrl(text: string): URL | undefined {
  // A socket's URL may have a user and no host, which URL does not accept.
  const withHost = text.replace('@/', '@localhost/');
  return URL.canParse(withHost) ? new URL(withHost) : undefined;
}
