import { listHolds } from '../middleware/holds/held-jobs';
import { type HoldKind, parseLimitName } from '../middleware/holds/hold';
import type { Pillion } from '../pillion';
import type { Jobs } from './jobs/jobs';
import { heldPlace, type Place } from './jobs/place';

/** A place where a limit or maintenance holds jobs. */
export interface HoldSummary {
  /** For `jobs.list` and the rest. */
  place: Place;
  kind: HoldKind;
  /** For a limit: the worker, and the key where the limit has one. */
  worker?: string;
  key?: string;
  /** For maintenance. */
  organizationId?: string;
  size: number;
  /** Since when its first job has waited. */
  oldestAt: number | undefined;
}

/** The largest holds first. */
export async function describeHolds(pillion: Pillion, jobs: Jobs, count: number) {
  const all = (await listHolds(pillion)).map((hold) => ({ hold, place: heldPlace(hold) }));
  all.sort((one, other) => other.hold.size - one.hold.size || (one.place < other.place ? -1 : 1));
  const holds = await Promise.all(
    all.slice(0, count).map(async ({ place, hold: { kind, name, size } }): Promise<HoldSummary> => {
      const [first] = (await jobs.list(place, { count: 1 })).jobs;
      const owner = kind === 'maintenance' ? { organizationId: name } : parseLimitName(name);
      return { place, kind, ...owner, size, oldestAt: first?.at ?? first?.enqueuedAt };
    }),
  );
  return { holds, total: all.length };
}
