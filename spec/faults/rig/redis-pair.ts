import Redis from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../app/ledger';
import type { Failover } from '../checker/history';
import { eventually, onCleanup, startRedis } from '../../support';
import { PATIENT } from './patience';

type Server = Awaited<ReturnType<typeof startRedis>>;
/** Waits until Sentinel names the replica as the master, giving it the order to do so if there is one. */
type Promotion = (order?: () => Promise<unknown>) => Promise<void>;

export const MASTER_NAME = 'jobs';
const DURABLE = ['--appendonly', 'yes', '--appendfsync', 'always', '--repl-diskless-sync-delay', '0'];
// Sentinel acts only when it is told to watch closely, so that every failover is one that the history knows of.
const [NEVER_MS, CLOSELY_MS] = [3_600_000, 700];

const field = (server: string[], name: string) => server[server.indexOf(name) + 1];

/** The claims in a lease's in-flight record, each as the lease and the jid. */
export async function claimsOf(client: Redis, lease: string) {
  const record = await client.hgetall(`pillion:inflight:${lease}`);
  return Object.entries(record).flatMap(([id, entry]) => (id[0] === '+' ? [] : `${lease} ${JSON.parse(entry).jid}`));
}

/** A master, its replica and a Sentinel. */
export class RedisPair {
  /** By port: clients that fail at once while their server is down, and so never give a stale answer. */
  readonly #probes = new Map<number, Redis>();

  private constructor(
    public master: Server,
    public replica: Server,
    readonly sentinel: Server,
  ) {
    for (const { port, url } of [master, replica]) {
      const options = { enableOfflineQueue: false, maxRetriesPerRequest: 0, retryStrategy: () => 50 };
      const probe = new Redis(url, { ...options, disconnectTimeout: 0 }).on('error', () => {});
      onCleanup(() => probe.disconnect());
      this.#probes.set(port, probe);
    }
  }

  static async start() {
    const [master, replica] = [await startRedis({ args: DURABLE }), await startRedis({ args: DURABLE })];
    await follow(replica, master);
    const config = [
      `sentinel monitor ${MASTER_NAME} 127.0.0.1 ${master.port} 1`,
      `sentinel down-after-milliseconds ${MASTER_NAME} ${NEVER_MS}`,
      `sentinel failover-timeout ${MASTER_NAME} 3000`,
    ];
    return new RedisPair(master, replica, await startRedis({ args: ['--sentinel'], config: config.join('\n') }));
  }

  get probe() {
    return this.#probes.get(this.master.port)!;
  }

  async version() {
    const info = await this.master.client.info('server');
    const valkey = /valkey_version:(\S+)/.exec(info);
    return valkey ? `Valkey ${valkey[1]}` : `Redis ${/redis_version:(\S+)/.exec(info)![1]}`;
  }

  /** Kills the master `lagMs` after its replica was cut off, and lets Sentinel promote that replica. */
  crashOver(lagMs: number) {
    return this.#failOver(async (old, promotion) => {
      await sleep(lagMs);
      await old.kill();
      const lostAt = now();
      await this.#downAfter(CLOSELY_MS);
      await promotion();
      await this.#downAfter(NEVER_MS);
      await old.start();
      return lostAt;
    });
  }

  /** Has Sentinel promote the replica, while the old master goes on taking writes for `overlapMs`. */
  switchOver(overlapMs: number) {
    return this.#failOver(async (old, promotion) => {
      await promotion(() => this.#orderFailover(old));
      await sleep(overlapMs);
      await makeReplica(old, this.master);
      return now();
    });
  }

  /** `depose` gives the time from which the old master took no write. */
  async #failOver(depose: (old: Server, promotion: Promotion) => Promise<number>): Promise<Failover> {
    const { master: old, replica: next } = this;
    await follow(next, old);
    await eventually(() => this.#isReadyToPromote(next), PATIENT);
    const replicatedUntil = await cutOff(next, old);
    const leases = await next.client.zrange('pillion:leases', '0', '-1');
    const claims = (await Promise.all(leases.map((lease) => claimsOf(next.client, lease)))).flat();

    let promotedAt = 0;
    const lostAt = await depose(old, async (order) => {
      await eventually(async () => {
        // Sentinel may give up on a busy machine.
        await order?.().catch(() => {});
        const address = await this.sentinel.client.call('SENTINEL', 'get-master-addr-by-name', MASTER_NAME);
        return Number((address as string[])[1]) === next.port;
      }, PATIENT);
      [this.master, this.replica, promotedAt] = [next, old, now()];
    });
    await next.client.config('SET', 'masterauth', '');
    await next.client.config('REWRITE');
    await follow(old, next);
    return { replicatedUntil, lostAt, promotedAt, claims: new Set(claims) };
  }

  /** An order that came just after a failover had ended would undo it. */
  async #orderFailover(old: Server) {
    const master = (await this.sentinel.client.call('SENTINEL', 'MASTER', MASTER_NAME)) as string[];
    if (field(master, 'port') !== `${old.port}` || field(master, 'flags').includes('failover_in_progress')) return;
    await this.sentinel.client.call('SENTINEL', 'FAILOVER', MASTER_NAME);
  }

  /** Sentinel learns of a restarted server in its own time. Waiting for that now keeps the outage short. */
  async #isReadyToPromote({ port }: Server) {
    const replicas = (await this.sentinel.client.call('SENTINEL', 'REPLICAS', MASTER_NAME)) as string[][];
    return replicas.some(
      (each) =>
        field(each, 'port') === `${port}` &&
        field(each, 'flags') === 'slave' &&
        field(each, 'master-link-status') === 'ok',
    );
  }

  #downAfter(ms: number) {
    return this.sentinel.client.call('SENTINEL', 'SET', MASTER_NAME, 'down-after-milliseconds', ms);
  }
}

/** A server refuses this while it loads a master's data, as it may on Sentinel's order. */
function makeReplica(replica: Server, master: Server) {
  return eventually(() => replica.client.replicaof('127.0.0.1', master.port), PATIENT);
}

/** Resolves once the replica has the master's data, in a file from which it could restart. */
async function follow(replica: Server, master: Server) {
  await makeReplica(replica, master);
  const signs = ['master_link_status:up', 'aof_enabled:1', 'aof_rewrite_in_progress:0', 'aof_rewrite_scheduled:0'];
  await eventually(async () => {
    const info = await replica.client.info();
    return signs.every((sign) => info.includes(sign));
  }, PATIENT);
}

/** Ends replication. Gives a time before which every write has reached the replica. */
async function cutOff(replica: Server, master: Server) {
  // The master wants no password, so the replica cannot connect again.
  await replica.client.config('SET', 'masterauth', 'none');
  const replicatedUntil = await eventually(async () => {
    const askedAt = now();
    // WAIT covers its own connection's writes, and so all before them.
    await master.client.set('marker', '', 'PX', 1);
    return (await master.client.wait(1, 1000)) === 1 && askedAt;
  }, PATIENT);
  await replica.client.call('CLIENT', 'KILL', 'TYPE', 'master');
  return replicatedUntil as number;
}
