import { Step, type StepArgument } from '../../redis/step';
import type { Fate } from '../../server/fate';
import type { Job } from '../../server/job';
import type { Server } from '../../server/server';
import { readsReplicas } from '../data-consistency/options';
import { DEDUP_WAL_LOCATIONS, locationIn, toLocations } from '../data-consistency/wal-locations';
import type { Next, ServerMiddleware } from '../middleware';
import { IDEMPOTENCY_KEY, isCookieKey } from './cookie-key';
import { UNKNOWN_LOCATION } from './unknown-location';
import cookiesLua from './cookies.lua';
import { deduplicationOf } from './options';

const MAX_DELAY_SECONDS = 1e9;

/**
 * Frees and extends cookies. It goes by the payload and not by the worker, because during a deploy the enqueuer may
 * deduplicate a class that this process does not, and a cookie that outlived its job would swallow the next one.
 */
export class DuplicateJobsServer implements ServerMiddleware {
  readonly name = 'DuplicateJobs';
  readonly lua = [cookiesLua];

  start(server: Server): void {
    // Loaded only now, so that a process which only enqueues does not pay for it.
    (require('./renewal') as typeof import('./renewal')).startRenewal(server);
  }

  call(job: Job, next: Next): unknown {
    const key = job.payload[IDEMPOTENCY_KEY];
    if (!isCookieKey(key)) return next();

    const { strategy, ttl } = deduplicationOf(job.worker);
    const onLocation = readsReplicas(job.worker) ? awaitNewestLocation(job) : undefined;
    const args = [key, job.jid, onLocation ? 1 : 0];
    if (strategy === 'until_executed') {
      const undo = new Step(cookiesLua, 'end_run', [key, job.jid]);
      job.atAdmission(new Step(cookiesLua, 'start_and_pin', [...args, ttl], onLocation), undo);
    } else {
      job.atAdmission(new Step(cookiesLua, 'start_and_free', args, onLocation));
    }
    return next();
  }

  settled(job: Job, fate: Fate): void {
    const key = job.payload[IDEMPOTENCY_KEY];
    if (!isCookieKey(key)) return;
    const { strategy, ttl } = deduplicationOf(job.worker);
    // The undo of its admission frees it.
    if (fate.kind === 'done' && strategy === 'until_executed') return;
    // The admission may have freed it too, but a failover can lose that.
    if (fate.kind === 'done' || fate.kind === 'skipped' || fate.kind === 'dead' || fate.kind === 'discarded') {
      return job.atAcknowledgement(new Step(cookiesLua, 'free', [key, job.jid]));
    }
    if (job.performed && strategy !== 'until_executed') return;

    const delaySeconds = 'delaySeconds' in fate ? Math.min(Math.max(fate.delaySeconds, 0), MAX_DELAY_SECONDS) : 0;
    // A cookie that expired under a job which ran may have absorbed later writes than the admission knew of.
    const location = job.performed ? undefined : locationIn(job.payload[DEDUP_WAL_LOCATIONS]);
    const args = [key, job.jid, delaySeconds, strategy === 'none' ? 0 : ttl, location ?? UNKNOWN_LOCATION];
    job.atAcknowledgement(new Step(cookiesLua, 'extend', args));
  }
}

/** Until the cookie tells of the dropped duplicates' writes, the job has no location, and so reads the primary. */
function awaitNewestLocation({ payload }: Job): (location: StepArgument) => void {
  payload[DEDUP_WAL_LOCATIONS] = {};
  return (location) => (payload[DEDUP_WAL_LOCATIONS] = toLocations(String(location)));
}
