import type { IncomingMessage, ServerResponse } from 'node:http';
import { Admin } from '../admin';
import { PillionError } from '../errors';
import type { createApp } from './app';
import { checkOptions, type DashboardOptions } from './options';

// The frameworks are described by the little that is used of them, so that none needs to be installed.

interface FastifyScope {
  prefix: string;
  removeAllContentTypeParsers(): void;
  addContentTypeParser(
    type: string,
    parse: (request: unknown, body: unknown, done: (error: null) => void) => void,
  ): void;
  all(path: string, handle: (request: { raw: IncomingMessage }, reply: FastifyReply) => Promise<void>): unknown;
}

interface FastifyReply {
  raw: ServerResponse;
  hijack(): unknown;
}

interface HonoContext {
  req: { raw: Request };
}

/** A request handler, with forms of it for Fastify and Hono. */
export interface Dashboard {
  /** For Express, `app.use('/jobs', handler)`, and for `http.createServer(handler)`. */
  (request: IncomingMessage, response: ServerResponse): void;
  /** `app.register(handler.fastify, { prefix: '/jobs' })` */
  fastify: (scope: object) => Promise<void>;
  /** `app.all('/jobs/*', handler.hono('/jobs'))`. The path is the whole one, with any base path, and may be a pattern. */
  hono: (path: string) => (context: HonoContext) => Promise<Response>;
}

/** The dashboard as a request handler. It reads no request's body, so it works behind any body parser. */
export function dashboard<Original = any>(options: DashboardOptions<Original>): Dashboard {
  checkOptions(options);
  // Hono loads with the first request: it is an ES module, and would stop an application from loading in a default jest.
  let app: ReturnType<typeof createApp> | undefined;
  const [admin, readOnly] = [new Admin(options.pillion), options.readOnly ?? false];

  /** `mountedAt` may be a pattern: only the number of its segments counts. */
  async function answer({ url, method, headers }: Request, mountedAt: string, original: unknown, path?: string) {
    const address = new URL(url);
    const segments = (path ?? address.pathname).split('/').slice(1);
    const inner = segments.slice(mountedAt.split('/').filter(Boolean).length);
    address.pathname = `/${inner.join('/')}`;
    const addSlashTo = inner.length === 0 ? segments.at(-1) : undefined;
    app ??= (require('./app') as typeof import('./app')).createApp(options);
    return app.fetch(new Request(address, { method, headers }), { admin, readOnly, original, addSlashTo });
  }

  function listener(mountedAt: string, original: unknown, path?: string) {
    const { getRequestListener } = require('@hono/node-server') as typeof import('@hono/node-server');
    return getRequestListener((request) => answer(request, mountedAt, original, path), {
      overrideGlobalObjects: false,
    });
  }

  function node(request: IncomingMessage & { baseUrl?: string; originalUrl?: string }, response: ServerResponse) {
    void listener(request.baseUrl ?? '', request, request.originalUrl?.split('?', 1)[0])(request, response);
  }

  async function fastify(scope: FastifyScope) {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', (_request, _body, done) => done(null));
    for (const path of ['/', '/*']) {
      scope.all(path, (request, reply) => {
        reply.hijack();
        return listener(scope.prefix, request)(request.raw, reply.raw);
      });
    }
  }

  function hono(path: string) {
    if (typeof path !== 'string') {
      throw new PillionError("The dashboard's hono takes its path: app.all('/jobs/*', handler.hono('/jobs')).");
    }
    // A parameter's own pattern, as in `:team{[^/]+}`, may hold a slash.
    const mountedAt = path.replaceAll(/\{.*?\}(?=\/|$)|\*$/g, '');
    return (context: HonoContext) => answer(context.req.raw, mountedAt, context);
  }

  return Object.assign(node, {
    fastify: (scope: object) => fastify(scope as FastifyScope),
    hono,
  });
}
