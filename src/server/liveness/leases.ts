import { randomHex } from '../../protocol/jid';
import type { Connection } from '../../redis/connection';
import { Script } from '../../redis/script';
import manageLua from './manage-lease.lua';
import type { LeaseTiming } from './timing';

const manage = new Script(manageLua);

export async function openLease(connection: Connection, identity: string, timing: LeaseTiming): Promise<string> {
  const lease = `${identity}:${randomHex(8)}`;
  await connection.script(manage, 'open', lease, identity, timing.silenceMs, timing.graceMs);
  return lease;
}

/** From now on, a death of the lease's process counts against no job. */
export async function markStopping(connection: Connection, lease: string): Promise<void> {
  await connection.script(manage, 'stop', lease);
}

/**
 * For a lease whose process has ended, or will have in `afterMs`: then any other's next beat recovers its jobs.
 * If the process `wasStopped`, its end counts against none of them.
 */
export async function abandonLease(
  connection: Connection,
  lease: string,
  { wasStopped, afterMs = 0 }: { wasStopped: boolean; afterMs?: number },
): Promise<void> {
  if (wasStopped) await markStopping(connection, lease);
  await connection.script(manage, 'abandon', lease, afterMs);
}

/** Removes a lease, unless it still has claims. */
export async function closeLease(connection: Connection, lease: string): Promise<void> {
  await connection.script(manage, 'close', lease);
}
