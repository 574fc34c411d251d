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

/** `leases.lua` says what the marks mean. */
export async function markLease(
  connection: Connection,
  lease: string,
  ...marks: ('stopping' | 'reclaimed')[]
): Promise<void> {
  await connection.script(manage, 'mark', lease, ...marks);
}

/** For a lease whose process is known to have ended: the next beat of any other process recovers its jobs. */
export async function abandonLease(connection: Connection, lease: string): Promise<void> {
  await connection.script(manage, 'abandon', lease);
}

/** Removes a lease, unless it still has claims. */
export async function closeLease(connection: Connection, lease: string): Promise<void> {
  await connection.script(manage, 'close', lease);
}
