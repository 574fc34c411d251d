import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { describeError, PillionError } from '../errors';

export interface Answer {
  status: number;
  body: string;
  contentType?: string;
}

/** What stands behind the three paths. The two probes give the problem, or nothing if there is none. */
export interface EndpointSources {
  metrics(): Promise<Answer>;
  liveness(): string | undefined;
  readiness(): string | undefined;
}

export interface ListenAddress {
  host: string;
  port: number;
}

// Far above what scrapers and probes open, and far below the file descriptors that Redis connections also need.
const MAX_CONNECTIONS = 256;
const SILENCE_MS = 30_000;

/** Serves `/metrics`, `/liveness` and `/readiness`. It collects nothing itself. */
export async function serveEndpoints({ host, port }: ListenAddress, sources: EndpointSources): Promise<Server> {
  const server = createServer((request, response) => {
    void answer(request, sources)
      .catch((error: unknown): Answer => ({ status: 500, body: `${describeError(error).message}\n` }))
      .then(({ status, body, contentType = 'text/plain; charset=utf-8' }) => {
        const headers = { 'content-type': contentType, 'cache-control': 'no-store', allow: 'GET, HEAD' };
        response.writeHead(status, { ...headers, 'x-content-type-options': 'nosniff' }).end(body);
      });
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.setTimeout(SILENCE_MS).listen(port, host), 'listening');
  return server;
}

export function cannotListen({ host, port }: ListenAddress, reason: string): PillionError {
  return new PillionError(
    `Cannot serve metrics on port ${port} of ${host}: ${reason}. Choose another --metrics-port or --metrics-host.`,
  );
}

/** What `/liveness` says of an event loop that has not turned for `stallMs`. */
export function stallProblem(stallMs: number, maxStallMs: number): string | undefined {
  return stallMs > maxStallMs ? `The event loop has been blocked for ${Math.round(stallMs / 1000)} s` : undefined;
}

async function answer({ method, url = '' }: IncomingMessage, sources: EndpointSources): Promise<Answer> {
  if (method !== 'GET' && method !== 'HEAD') return { status: 405, body: 'Use GET.\n' };
  const [path] = url.split('?');
  if (path === '/metrics') return sources.metrics();
  if (path === '/liveness') return verdict(sources.liveness());
  if (path === '/readiness') return verdict(sources.readiness());
  return { status: 404, body: 'The paths are /metrics, /liveness and /readiness.\n' };
}

function verdict(problem: string | undefined): Answer {
  return problem ? { status: 503, body: `${problem}\n` } : { status: 200, body: 'ok\n' };
}
