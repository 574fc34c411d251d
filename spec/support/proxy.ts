import { once } from 'node:events';
import net from 'node:net';
import { freePort } from '../../bin/setup/ports';
import { onCleanup } from './cleanup';

interface Link {
  client: net.Socket;
  server: net.Socket;
  silent: boolean;
  onReply?: (reply: Buffer) => void;
}

interface Trap {
  matches: (request: string) => boolean;
  spring: (link: Link) => void;
}

/** A loopback TCP proxy that fails the way networks do. */
export class FaultProxy {
  port = 0;
  readonly #listener = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => this.#link(client));
  readonly #links = new Set<Link>();
  readonly #traps = new Set<Trap>();
  #latency = 0;
  #silent = false;
  #rewrite?: (reply: string) => string;

  constructor(private readonly targetPort: number) {}

  /** The proxy's address as a Redis URL. */
  get url() {
    return `redis://127.0.0.1:${this.port}`;
  }

  get connections() {
    return this.#links.size;
  }

  /** Closes every connection. New ones are accepted. */
  drop() {
    for (const link of this.#links) this.#cut(link);
  }

  /** Closes every connection, and refuses new ones until `restore()`. */
  refuse() {
    this.#listener.close();
    this.drop();
  }

  /** Holds all data for this long, in each direction. */
  delay(milliseconds: number) {
    this.#latency = milliseconds;
  }

  /** Connections stay open and carry nothing, for good. So do new ones, until `restore()`. */
  halfOpen() {
    this.#silent = true;
    for (const link of this.#links) link.silent = true;
  }

  /**
   * Lets the next matching request through, and loses its reply. That connection is then closed or, with
   * `keepOpen`, left half-open. Resolves once the server has replied.
   */
  swallowReply(matches: Trap['matches'], { keepOpen = false } = {}) {
    return new Promise<void>((resolve) => {
      const spring = (link: Link) => {
        link.onReply = (reply) => {
          // The script has not run yet, and will be sent in full.
          if (reply.includes('-NOSCRIPT')) return;
          link.silent = true;
          if (!keepOpen) this.#cut(link);
          resolve();
        };
      };
      this.#traps.add({ matches, spring });
    });
  }

  /** Changes what the server says. */
  rewriteReplies(rewrite: (reply: string) => string) {
    this.#rewrite = rewrite;
  }

  /** New connections work again, with no delay. */
  async restore() {
    this.#silent = false;
    this.#latency = 0;
    if (this.#listener.listening) return;
    this.port ||= await freePort();
    await once(this.#listener.listen(this.port, '127.0.0.1'), 'listening');
  }

  #link(client: net.Socket) {
    const server = net.connect({ port: this.targetPort, host: '127.0.0.1', noDelay: true });
    const link: Link = { client, server, silent: this.#silent };
    this.#links.add(link);
    client.on('data', (data) => this.#inspect(link, data));
    server.on('data', (reply: Buffer) => link.onReply?.(reply));
    this.#relay(link, client, server);
    this.#relay(link, server, client);
    client.on('end', () => link.silent && this.#cut(link));
    client.on('close', () => link.silent && this.#cut(link));
    server.on('close', () => client.destroyed && this.#links.delete(link));
    client.on('close', () => server.destroyed && this.#links.delete(link));
  }

  #inspect(link: Link, request: Buffer) {
    if (link.silent || this.#traps.size === 0) return;
    const text = request.toString();
    const trap = [...this.#traps].find(({ matches }) => matches(text));
    if (!trap) return;
    this.#traps.delete(trap);
    trap.spring(link);
  }

  #relay(link: Link, from: net.Socket, to: net.Socket) {
    // A chain, so that data stays in order when the latency changes.
    let backlog = Promise.resolve();
    const forward = (deliver: () => void) => {
      if (link.silent) return;
      const due = this.#latency > 0 && new Promise((resolve) => setTimeout(resolve, this.#latency));
      backlog = backlog.then(() => due).then(deliver);
    };
    const rewrite = from === link.server && this.#rewrite;
    from.on('data', (data) => forward(() => to.write(rewrite ? rewrite(data.toString()) : data)));
    from.on('end', () => forward(() => to.end()));
    from.on('error', () => forward(() => to.destroy()));
  }

  #cut(link: Link) {
    link.client.destroy();
    link.server.destroy();
    this.#links.delete(link);
  }
}

/** A proxy to a loopback port, closed after the test. */
export async function startProxy(port: number) {
  const proxy = new FaultProxy(port);
  await proxy.restore();
  onCleanup(() => proxy.refuse());
  return proxy;
}
