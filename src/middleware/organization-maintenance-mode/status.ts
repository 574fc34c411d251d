import { isMaintenanceState, type OrganizationState } from '../../organizations/source';
import type { Pillion } from '../../pillion';
import { decodePayload, InvalidPayloadError } from '../../protocol/payload';
import { readTimestamp } from '../../protocol/timestamps';
import { replies } from '../../redis/connection';
import { holdKeys } from '../holds/hold';
import { BUFFERED_AT, bufferOf, maintenanceKeys } from './keys';
import { readUnattributed, type UnattributedWorker } from './unattributed';

export interface BufferStatus {
  /** The number of jobs in the buffer. */
  buffered: number;
  /** For how many seconds the first of them has been there. */
  ageSeconds: number | null;
  /** While the buffer is being drained, how many jobs have left it. */
  resumed: number | null;
  /** Jobs that were set aside because the organization had no row. */
  dropped: { jobs: number; restorableUntil: Date } | null;
}

/** An organization's state, and what waits in its buffer. */
export interface OrganizationStatus extends BufferStatus {
  id: string;
  /** `missing` when there is no such row. */
  state: OrganizationState | 'missing';
  /** The enforcement flag, as this process has it. */
  enforced: boolean;
  /** Pillion's workers that have run with no organization since this one's maintenance began. */
  unattributedWorkers: UnattributedWorker[];
}

/** The organizations that are in a maintenance state, or have buffered or dropped jobs. */
export async function concernedIds({ organizations, redis }: Pillion): Promise<string[]> {
  const lists = await Promise.all([
    organizations.source.idsInMaintenance(),
    redis.run((client) => client.sunion(holdKeys.index('maintenance'), maintenanceKeys.droppedIndex)),
  ]);
  return [...new Set(lists.flat())].sort(new Intl.Collator('en', { numeric: true }).compare);
}

export async function readStatuses(pillion: Pillion, ids: readonly string[]): Promise<OrganizationStatus[]> {
  const { organizations } = pillion;
  const unattributedSince = await readUnattributed(pillion.redis);
  const read = async (id: string): Promise<OrganizationStatus> => {
    const key = organizations.source.keyOf(id);
    const [state, buffer] = await Promise.all([
      key === undefined ? undefined : organizations.stateOf(key),
      readBuffer(pillion, id),
    ]);
    return {
      id,
      state: state ?? 'missing',
      enforced: await organizations.isEnforced(key ?? id),
      ...buffer,
      unattributedWorkers: isMaintenanceState(state) ? unattributedSince(id) : [],
    };
  };
  return Promise.all(ids.map(read));
}

/** The part of the status that needs no Postgres. */
async function readBuffer({ redis }: Pillion, id: string): Promise<BufferStatus> {
  const [buffer, dropped] = [holdKeys.jobs(bufferOf(id)), maintenanceKeys.dropped(id)];
  const [buffered, first, resumed, droppedJobs, droppedMs] = (await redis.run((client) =>
    replies(
      client
        .multi()
        .llen(buffer)
        .lindex(buffer, 0)
        .hget(maintenanceKeys.lease(id), 'resumed')
        .llen(dropped)
        .pttl(dropped),
    ),
  )) as [number, string | null, string | null, number, number];
  return {
    buffered,
    ageSeconds: first === null ? null : ageOf(first),
    resumed: resumed === null ? null : Number(resumed),
    dropped: droppedJobs === 0 ? null : { jobs: droppedJobs, restorableUntil: new Date(Date.now() + droppedMs) },
  };
}

function ageOf(entry: string): number | null {
  try {
    const bufferedAt = readTimestamp(decodePayload(entry)[BUFFERED_AT]);
    return bufferedAt === undefined ? null : Math.max(0, Math.round(Date.now() - bufferedAt)) / 1000;
  } catch (error) {
    if (error instanceof InvalidPayloadError) return null;
    throw error;
  }
}
