import { editPayload } from '../../protocol/edit-payload';
import { keys } from '../../protocol/keys';
import { decodePayload, InvalidPayloadError } from '../../protocol/payload';
import { type Connection, replies } from '../../redis/connection';
import { isOutage } from '../../redis/errors';
import type { LuaModule } from '../../redis/script';
import { CRASHES, crashesOf, GUILTY, SUSPECT } from '../crashes';
import { type Acknowledgement, buryInvalid, handBack } from '../fetching/acknowledgement';
import { claimsAmong, queueOfClaim } from '../fetching/claim-id';
import { leaseKeys } from './keys';
import { closeLease } from './leases';
import { CHUNK, OutsideAcknowledger } from './outside-acknowledger';

export interface Recovered {
  /** The process that had the jobs. */
  identity: string | undefined;
  jobs: number;
}

/**
 * Returns the jobs of a lease that is marked as reclaimed to the front of their queues, gives back what they took at
 * admission, and removes the lease. Any number of processes may do so at once, and one may stop half-way.
 * The `spared` claims stay, and with them the lease.
 */
export async function recoverLease(
  connection: Connection,
  lease: string,
  undoModules: readonly LuaModule[],
  spared: ReadonlySet<string> = new Set(),
): Promise<Recovered> {
  const inFlight = leaseKeys.inFlight(lease);
  const [{ identity, stopping, alone, reclaimed }, fields] = await connection.run((redis) =>
    Promise.all([redis.hgetall(leaseKeys.state(lease)), redis.hkeys(inFlight)]),
  );
  // Either another process has finished, or a failover has undone the verdict.
  if (!reclaimed) return { identity, jobs: 0 };

  const ids = claimsAmong(fields).flatMap(({ id }) => (spared.has(id) ? [] : id));
  const ranAlone = ids.find((id) => id === alone);
  const acknowledger = new OutsideAcknowledger(connection, undoModules);
  let problem: unknown;
  for (let at = 0; at < ids.length; at += CHUNK) {
    const chunk = ids.slice(at, at + CHUNK);
    const entries = stopping ? [] : await connection.run((redis) => redis.hmgetBuffer(inFlight, ...chunk));
    const acknowledgements = chunk.map((id, index) => {
      const entry = entries[index];
      return entry && (!ranAlone || id === ranAlone) ? countCrash(id, entry, id === ranAlone) : handBack(id);
    });
    await acknowledger.commit(lease, acknowledgements).catch((error: unknown) => {
      if (isOutage(error)) throw error;
      problem ??= error;
    });
  }
  await closeLease(connection, lease);
  if (problem) throw problem;
  return { identity, jobs: ids.length };
}

function countCrash(claim: string, entry: Buffer, ranAlone: boolean): Acknowledgement {
  try {
    const before = crashesOf(decodePayload(entry));
    const crashes = ranAlone ? GUILTY : Math.max(before, Math.min(before + 1, SUSPECT));
    return { ...handBack(claim), payload: editPayload(entry.toString(), { [CRASHES]: crashes }) };
  } catch (error) {
    if (!(error instanceof InvalidPayloadError)) throw error;
    // It could not carry a count, and so might take down one process after another.
    return buryInvalid(claim, { entry, queue: queueOfClaim(claim) }, error);
  }
}

/** Takes a process off Sidekiq's list. */
export async function forgetProcess(connection: Connection, identity: string): Promise<void> {
  await connection.run((redis) =>
    replies(
      redis.pipeline().srem(keys.processes, identity).unlink(identity, keys.work(identity), keys.signals(identity)),
    ),
  );
}
