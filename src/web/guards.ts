import type { MiddlewareHandler } from 'hono';
import { basicAuth } from 'hono/basic-auth';
import { secureHeaders } from 'hono/secure-headers';
import { show } from '../errors';
import type { Context, Environment } from './context';
import { type Authorize, type DashboardOptions, hostnameOf } from './options';

type Guard = MiddlewareHandler<Environment>;

const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '[::1]'];
const [NONE, SELF] = [["'none'"], ["'self'"]];

/** What every request passes, in order. */
export function guards({ authorize, hosts = [], readOnly }: DashboardOptions<never>): Guard[] {
  return [
    secureHeaders({
      contentSecurityPolicy: {
        defaultSrc: NONE,
        scriptSrc: SELF,
        styleSrc: SELF,
        imgSrc: SELF,
        connectSrc: SELF,
        formAction: SELF,
        baseUri: NONE,
        frameAncestors: NONE,
      },
      xFrameOptions: 'DENY',
      // With `no-referrer`, browsers would leave the origin out of our own forms.
      referrerPolicy: 'same-origin',
      // It would bind the whole site, and is the application's to choose.
      strictTransportSecurity: false,
    }),
    knownHosts(hosts),
    refusing((c) => isCrossSite(c) && 'The dashboard takes no requests from other sites.'),
    authorization(authorize),
    refusing((c) => readOnly && !isRead(c) && 'This dashboard is read-only.'),
  ];
}

function refusing(reasonFor: (c: Context) => string | false | undefined | Promise<string | false>): Guard {
  return async (c, next) => {
    const reason = await reasonFor(c);
    return reason ? c.text(reason, 403) : next();
  };
}

/** Another site can point a name of its own at this address, and would then count as the same origin. */
function knownHosts(hosts: readonly string[]): Guard {
  const known = new Set([...LOOPBACK_HOSTS, ...hosts].map(hostnameOf));
  return refusing((c) => {
    const host = hostOf(c);
    if (known.has(hostnameOf(host))) return false;
    return `The dashboard does not answer to the host ${show(host)}. If it is yours, add it to "hosts" or --allow-host.`;
  });
}

function authorization(authorize: Authorize<never>): Guard {
  if (authorize === 'everyone') return (_, next) => next();
  if (typeof authorize !== 'function') return basicAuth({ ...authorize, realm: 'Pillion' });
  return refusing(async (c) => {
    const answer: unknown = await authorize(c.env.original as never);
    return answer !== true && 'You are not allowed to use this dashboard.';
  });
}

/** Other sites may link to a page, as an alert does, and no more. A change must prove where it comes from. */
function isCrossSite(c: Context): boolean {
  const { origin, 'sec-fetch-site': site, 'sec-fetch-dest': destination } = c.req.header();
  if (site === 'same-origin') return false;
  if (site) return !(isRead(c) && destination === 'document');
  return origin ? URL.parse(origin)?.host !== hostOf(c) : !isRead(c);
}

function isRead(c: Context): boolean {
  return c.req.method === 'GET' || c.req.method === 'HEAD';
}

function hostOf(c: Context): string {
  return c.req.header('host') ?? new URL(c.req.url).host;
}
