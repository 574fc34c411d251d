import { startProxy } from '../../support';
import type { FaultProxy } from '../../support/proxy';
import { MASTER_NAME, type RedisPair } from './redis-pair';

/** One host's way to Sentinel and to both Redis servers. */
export class Network {
  private constructor(
    private readonly toSentinel: FaultProxy,
    private readonly toServers: FaultProxy[],
  ) {}

  static async start({ master, replica, sentinel }: RedisPair) {
    const ports = [master.port, replica.port];
    const toServers = await Promise.all(ports.map((port) => startProxy(port)));
    const toSentinel = await startProxy(sentinel.port);
    // Sentinel must name the proxies in place of the servers. All ports have five digits, so no length changes.
    toSentinel.rewriteReplies((reply) =>
      reply.replace(/\b\d{5}\b/g, (port) => String(toServers[ports.indexOf(Number(port))]?.port ?? port)),
    );
    return new Network(toSentinel, toServers);
  }

  get url() {
    return `redis+sentinel://127.0.0.1:${this.toSentinel.port}/${MASTER_NAME}`;
  }

  get proxies() {
    return [this.toSentinel, ...this.toServers];
  }

  async restore() {
    for (const proxy of this.proxies) await proxy.restore();
  }
}
