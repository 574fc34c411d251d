import { setTimeout as sleep } from 'node:timers/promises';
import { onCleanup } from '../../support';
import { now } from '../app/ledger';
import { type LeaseRecord, pidOf } from '../checker/history';
import { claimsOf, type RedisPair } from './redis-pair';

/** Looks at the leases in Redis, to tell when each was lost and which jobs were claimed under it then. */
export class LeaseWatch {
  readonly leases = new Map<string, LeaseRecord>();
  #isWatching = true;

  constructor(private readonly redis: RedisPair) {
    const watching = this.#watch();
    onCleanup(() => {
      this.#isWatching = false;
      return watching;
    });
  }

  hasSeen(pid: number) {
    return [...this.leases.keys()].some((lease) => pidOf(lease) === pid);
  }

  /** Whether the process has been seen with a lease, and has none now. */
  hasLostLease(pid: number) {
    const own = [...this.leases].filter(([lease]) => pidOf(lease) === pid);
    return own.length > 0 && own.every(([, { goneBy }]) => goneBy !== undefined);
  }

  async #watch() {
    while (this.#isWatching) {
      // It fails whenever Redis is down.
      await this.#look().catch(() => {});
      await sleep(100);
    }
  }

  async #look() {
    const { probe } = this.redis;
    const askedAt = now();
    const alive = new Set<string>();
    for (const lease of await probe.zrange('pillion:leases', '0', '-1')) {
      const { identity, doubted, stopping, reclaimed } = await probe.hgetall(`pillion:lease:${lease}`);
      if (!identity || reclaimed) continue;
      const isHit = doubted || stopping;
      const claims = (isHit && this.leases.get(lease)?.claims) || new Set<string>();
      this.leases.set(lease, { aliveAt: askedAt, wasDoubted: Boolean(doubted), claims });
      alive.add(lease);
      // A lease is in doubt for 12 seconds before it is reclaimed, and a stopping process waits 3 to acknowledge.
      if (isHit) for (const claim of await claimsOf(probe, lease)) claims.add(claim);
    }
    for (const [lease, record] of this.leases) if (!alive.has(lease)) record.goneBy ??= now();
  }
}
