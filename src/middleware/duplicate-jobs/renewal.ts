import { decodePayload, type Payload } from '../../protocol/payload';
import type { Connection } from '../../redis/connection';
import { Script } from '../../redis/script';
import { leaseKeys } from '../../server/liveness/keys';
import type { Server } from '../../server/server';
import { listHolds, pagesOfHeld } from '../holds/held-jobs';
import { COOKIE_PREFIX, IDEMPOTENCY_KEY, isCookieKey } from './cookie-key';
import renewLua from './renew.lua';

// A pinned cookie lives for a day, so several renewals in a row can fail.
const RUNNING_INTERVAL_MS = 10 * 60_000;
const HELD_INTERVAL_MS = 4 * 3_600_000;
const CHUNK = 200;

const renewScript = new Script(renewLua);

/** Keeps the cookies of running and held jobs from expiring. */
export function startRenewal(server: Server): void {
  let heldAreDueAt = 0;
  server.every(RUNNING_INTERVAL_MS, async () => {
    await renewRunning(server);
    if (performance.now() < heldAreDueAt || !(await isFirstProcess(server))) return;
    await renewHeld(server);
    heldAreDueAt = performance.now() + HELD_INTERVAL_MS;
  });
}

export function renewRunning({ redis, runningJobs }: Server): Promise<void> {
  const payloads = runningJobs.map(({ payload }) => payload);
  return renew(redis, payloads);
}

async function renewHeld(server: Server): Promise<void> {
  for (const hold of await listHolds(server)) {
    for await (const page of pagesOfHeld(server, hold)) {
      if (server.isQuiet) return;
      const payloads = page.flatMap((entry) => decodeIfCookieIsNamed(entry) ?? []);
      await renew(server.redis, payloads);
    }
  }
}

/** One process is enough to walk the holds. Going by the leases' names picks it with no key to leave behind. */
async function isFirstProcess({ redis, identity }: Server): Promise<boolean> {
  const [first] = (await redis.run((client) => client.zrange(leaseKeys.all, '0', '-1'))).sort();
  return first?.startsWith(identity) ?? false;
}

function decodeIfCookieIsNamed(entry: Buffer): Payload | undefined {
  try {
    return entry.includes(COOKIE_PREFIX) ? decodePayload(entry) : undefined;
  } catch {
    // Whoever releases it will report it.
    return undefined;
  }
}

async function renew(redis: Connection, payloads: readonly Payload[]): Promise<void> {
  const owners = payloads.flatMap(({ [IDEMPOTENCY_KEY]: key, jid }) =>
    isCookieKey(key) && typeof jid === 'string' ? [[key, jid]] : [],
  );
  while (owners.length > 0) await redis.script(renewScript, ...owners.splice(0, CHUNK).flat());
}
