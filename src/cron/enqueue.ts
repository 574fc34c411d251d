import { CRON_CALLER } from '../middleware/worker-context/inheritance';
import type { Pillion } from '../pillion';
import { type Json, parseJson } from '../protocol/json';
import type { Step } from '../redis/step';
import { withContext } from '../worker/context';
import type { OrganizationId } from '../worker/context-fields';
import { runOutsideScope } from '../worker/scope';
import type { OwnEntry } from './entry';

/** Sends an entry's job through the client middleware, with `step` at its push and nothing of the caller's context. */
export function enqueueEntry(pillion: Pillion, { job }: OwnEntry, step: Step, now: number): Promise<string | null> {
  const { worker, queue, retry, argsJson, dateAsArgument, organizationId } = job;
  const args = parseJson(argsJson) as Json[];
  if (dateAsArgument) args.push(now / 1000);
  return runOutsideScope(() =>
    withContext({ callerId: CRON_CALLER, organizationId: organizationId && asInteger(organizationId) }, () =>
      pillion.client.enqueue({ worker, options: { queue, retry }, prepare: (outgoing) => outgoing.atPush(step) }, args),
    ),
  );
}

/** An id that is all digits travels as a number, as Rails writes it. */
function asInteger(id: string): OrganizationId {
  return /^[1-9]\d*$/.test(id) ? (parseJson(id) as number | bigint) : id;
}
