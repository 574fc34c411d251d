import { isPlainObject } from '../protocol/json';
import type { Pillion } from '../pillion';
import * as is from '../settings/rules';

/** For HTTP basic authentication. */
export interface Credentials {
  username: string;
  password: string;
}

/** A function is given the framework's own request (in Hono, the context). Only `true` lets it in. */
export type Authorize<Request> = Credentials | ((request: Request) => boolean | Promise<boolean>) | 'everyone';

/** What `dashboard` takes. */
export interface DashboardOptions<Request = unknown> {
  /** Who may use it. `'everyone'` suits a path that the application guards already. */
  authorize: Authorize<Request>;
  /** The names that browsers reach it by, without ports. Loopback's are always allowed. */
  hosts?: string[];
  /** Hides every action and refuses every change. */
  readOnly?: boolean;
  /** Default: the default instance. */
  pillion?: Pillion;
}

/** A host as a URL writes it: in lower case, without its port, and in brackets if it is an IPv6 address. */
export function hostnameOf(host: string): string | undefined {
  return /^[^\s/\\@?#*]+$/.test(host) ? URL.parse(`http://${host}`)?.hostname : undefined;
}

const hostname = is.rule(
  "a host name without a scheme, port or wildcard, such as 'jobs.example.com'",
  (value) => typeof value === 'string' && hostnameOf(value) !== undefined && !/:\d*$/.test(value),
);

const authorize = is.rule(
  "{ username, password }, a function of the request, or 'everyone'",
  (value) => value === 'everyone' || typeof value === 'function' || isPlainObject(value),
);

const RULES: is.Rules<DashboardOptions> = {
  authorize: {
    ...is.secret(is.required(authorize)),
    fields: {
      username: is.required(
        is.rule('a name without a colon', (name) => is.text.accepts(name) && !/:/.test(`${name as string}`)),
      ),
      password: is.secret(is.required(is.text)),
    },
  },
  hosts: is.listOf(hostname),
  readOnly: is.boolean,
  pillion: is.anyObject,
};

export function checkOptions(options: unknown = {}): void {
  is.check('The dashboard', options, RULES);
}
