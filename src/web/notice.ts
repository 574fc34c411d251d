import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { Context } from './context';

// A cookie carries the result of a change to the next page. In the address, any site could put words there.
const COOKIE = 'pillion_notice';
const MAX_LENGTH = 400;

export function redirectWithNotice(c: Context, address: string, notice: string): Response {
  setCookie(c, COOKIE, notice.slice(0, MAX_LENGTH).toWellFormed(), { httpOnly: true, sameSite: 'Strict', maxAge: 30 });
  return c.redirect(address, 303);
}

/** Once only, and never to a page that is refreshing itself in another tab. */
export function takeNotice(c: Context): string | undefined {
  return getCookie(c, COOKIE) && !c.req.header('pillion-refresh') ? deleteCookie(c, COOKIE) : undefined;
}
