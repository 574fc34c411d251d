import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Pillion } from 'pillion';
import { dashboard, type DashboardOptions } from 'pillion/web';
import { onCleanup, tempProject } from '../support';

/** Serves `handler` on a free loopback port until the test ends, and gives the address. */
export async function listen(handler: http.RequestListener) {
  const server = http.createServer(handler).listen(0, '127.0.0.1');
  onCleanup(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

export function serveDashboard(pillion: Pillion, options: Partial<DashboardOptions<any>> = {}) {
  return listen(dashboard({ pillion, authorize: 'everyone', ...options }));
}

/** Not `fetch`, which would set `Host` and `Sec-Fetch-*` itself. */
export async function get(url: string | URL, headers: http.OutgoingHttpHeaders = {}, method = 'GET', body?: string) {
  const request = http.request(url, { method, headers, agent: false }).end(body);
  const [response] = (await once(request, 'response')) as [http.IncomingMessage];
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

/** As a browser sends one of the dashboard's own forms. */
export function post(url: string | URL, headers: http.OutgoingHttpHeaders = {}, body = '') {
  const form = { origin: new URL(url).origin, 'content-type': 'application/x-www-form-urlencoded' };
  return get(url, { ...form, ...headers }, 'POST', body);
}

/** The addresses that a page gives in one attribute. */
export function addressesIn(body: string, base: string | URL, attribute = 'href') {
  const found = body.matchAll(new RegExp(` ${attribute}="([^"#]+)"`, 'g'));
  return [...found].map(([, address]) => new URL(address!.replaceAll('&amp;', '&'), base).href);
}

/** Every page that can be reached from `root` by links, with `extra` as further starting points. */
export async function crawl(root: string, extra: string[] = []) {
  const pages = new Map<string, Awaited<ReturnType<typeof get>>>();
  const addresses = new Set([root, ...extra.map((path) => root + path)]);
  for (const address of addresses) {
    const page = await get(address);
    pages.set(address, page);
    for (const next of addressesIn(page.body, address)) {
      if (!next.startsWith(root)) throw new Error(`${address} links outside the dashboard, to ${next}`);
      if (!/\.(css|svg)\?|[?&](order|range)=/.test(next)) addresses.add(next);
    }
  }
  return pages;
}

export function jobJson(n: number, fields: object = {}) {
  return JSON.stringify({ class: 'SpecWorker', args: [n], queue: 'pillion', jid: `jid${n}`, ...fields });
}

/** The arguments of ZADD for `count` jobs, the first being the earliest. */
export function scored(count: number, fieldsOf: (n: number) => object = () => ({})) {
  const start = Date.now() / 1000 - count;
  return Array.from({ length: count }, (_, n) => [start + n, jobJson(n, fieldsOf(n))]).flat();
}

export function scheduleFile(entries: object) {
  return `${tempProject({ 'schedule.yml': JSON.stringify(entries) })}/schedule.yml`;
}
