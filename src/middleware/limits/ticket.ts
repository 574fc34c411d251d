import { readTimestamp } from '../../protocol/timestamps';
import { Step } from '../../redis/step';
import type { Job } from '../../server/job';
import type { LimitKind } from './limit';
import linesLua from './lines.lua';

const KINDS = ['concurrency_limit', 'rate_limit'] as const satisfies LimitKind[];
const NAME = 'pillion_limit';
/** The `enqueued_at` that the job's first release replaced. */
const WAITING_SINCE = 'pillion_waiting_since';
const flagOf = (kind: LimitKind) => `${kind}_resume`;
const timeOf = (kind: LimitKind) => `${kind}_buffered_at`;
const NO_TICKET = Object.fromEntries([NAME, ...KINDS.map(flagOf), ...KINDS.map(timeOf)].map((f) => [f, undefined]));

/** What `lines.lua` writes into a job that it releases, and the job carries until it has run. */
export interface Ticket {
  readonly kind: LimitKind;
  readonly name: string;
  /** Its place in any line: when it was first held, in microseconds. */
  readonly rank: number;
}

export function ticketOf({ payload }: Job): Ticket | undefined {
  const name = payload[NAME];
  if (typeof name !== 'string') return undefined;
  for (const kind of KINDS) {
    const heldAt = payload[timeOf(kind)];
    const rank = typeof heldAt === 'number' ? Math.round(heldAt * 1e6) : 0;
    if (rank > 0 && Number.isSafeInteger(rank)) return { kind, name, rank };
  }
  return undefined;
}

export function removeTicket(job: Job): void {
  if (job.payload[NAME] !== undefined) job.keep(NO_TICKET);
}

/** For a job that has had its turn. A retry is a new arrival. */
export function endWait(job: Job): void {
  job.keep({ ...NO_TICKET, [WAITING_SINCE]: undefined });
}

/** Gives up the room that was kept for the job. */
export function forfeit(job: Job, { kind, name, rank }: Ticket, { toNextJob }: { toNextJob: boolean }): void {
  job.atAcknowledgement(new Step(linesLua, 'forfeit', [kind, name, rank, Number(toNextJob)]));
}

export function noteRelease(job: Job, { kind, rank }: Ticket): void {
  // The release set `enqueued_at`, so it is by Redis's clock, as the rank is.
  const releasedAt = readTimestamp(job.payload.enqueued_at) ?? Date.now();
  const secondsSince = (ms: number) => Math.max(0, Math.round(releasedAt - ms)) / 1000;
  job.earlierWaitSeconds = secondsSince(readTimestamp(job.payload[WAITING_SINCE]) ?? rank / 1000);
  job.addLogFields({ [flagOf(kind)]: true, [`${kind}_buffering_duration_s`]: secondsSince(rank / 1000) });
}
