import { callEach } from '../handlers';
import { JobLogger } from '../observability/job-logger';
import type { Pillion } from '../pillion';
import { InvalidPayloadError } from '../protocol/payload';
import { organizationIdOf } from '../worker/context';
import { runInScope } from '../worker/scope';
import { CRASHES, crashesOf, GUILTY, ProcessCrashedError } from './crashes';
import { Execution, type ExecutionListener } from './execution';
import { type Fate, isFailure, payloadToStore } from './fate';
import type { Job } from './job';
import { fateAfterFailure, fateAfterLastRetry, recordFailure } from './retries';
import { fateOfUnknownClass, UNKNOWN_SINCE } from './unknown-class';

const DONE: Fate = { kind: 'done' };
const SKIPPED: Fate = { kind: 'skipped' };
const RETURNED: Fate = { kind: 'returned' };
const RECLAIMED: Fate = { kind: 'reclaimed' };

/** Runs jobs and decides their fates. It knows nothing of Redis: `onFate` commits. */
export class Executor implements ExecutionListener {
  private readonly log: JobLogger;

  constructor(
    private readonly pillion: Pillion,
    private readonly onFate: (job: Job, fate: Fate) => void,
  ) {
    this.log = new JobLogger(pillion);
  }

  execute(job: Job): void {
    runInScope(job.scope, () => {
      try {
        for (const middleware of this.pillion.serverMiddleware.receiversOf(job.worker)) middleware.received!(job);
      } catch (error) {
        return void this.conclude(job, () => fateOfUnreadable(job, error));
      }
      if (crashesOf(job.payload) >= GUILTY) void this.conclude(job, () => this.fateOfCrasher(job));
      else if (!job.worker.workerClass) void this.conclude(job, () => fateOfUnknownClass(job));
      else new Execution(job, this.pillion, this).start();
    });
  }

  performing(job: Job): void {
    for (const middleware of this.pillion.serverMiddleware.observersOf(job.worker)) middleware.performing?.(job);
    this.log.start(job);
  }

  succeeded(job: Job): void {
    const fate = fateAfterSuccess(job);
    if (fate === DONE) this.announce(job, fate);
    else void this.conclude(job, () => fate);
  }

  failed(job: Job, error: unknown): void {
    void this.conclude(job, () => {
      if (job.interruption) return job.interruption === 'shutdown' ? RETURNED : RECLAIMED;
      return fateAfterFailure(job, error, this.pillion);
    });
  }

  /** It skips the middleware, which may be what crashes. But its hooks must not run during maintenance either. */
  private async fateOfCrasher(job: Job): Promise<Fate> {
    const { organizations } = this.pillion;
    const id = organizations.isConfigured ? organizationIdOf(job) : undefined;
    if (id !== undefined && (await organizations.enforcedState(id)) === 'maintenance') {
      return { kind: 'deferred', delaySeconds: 60, by: 'organization_state' };
    }
    const error = new ProcessCrashedError();
    recordFailure(job, error);
    return fateAfterLastRetry(job, error, this.pillion);
  }

  private async conclude(job: Job, decide: () => Fate | Promise<Fate>): Promise<void> {
    const { attempt } = job;
    let fate: Fate;
    try {
      fate = await decide();
      // It has ended in an ordinary way, so a later run starts with a clean record.
      if (isFailure(fate)) job.keep({ [CRASHES]: undefined, [UNKNOWN_SINCE]: undefined });
      // Tried now, so that handlers and logs are told of a job that cannot be stored as it is.
      payloadToStore(job, fate);
    } catch (error) {
      fate = error instanceof InvalidPayloadError ? { kind: 'dead', error } : this.fateAfterOwnFault(error);
    }
    if (isFailure(fate)) {
      const details = { job, attempt, willRetry: fate.kind === 'retry' };
      await this.pillion.callErrorHandlers(fate.error, details);
      if (!details.willRetry) {
        await callEach(this.pillion.handlers.death, [fate.error, details], (error) => this.pillion.reportError(error));
      }
    }
    this.announce(job, fate);
  }

  /** Middleware has left the job in a state that the retry rules cannot work with. It must not be lost for that. */
  private fateAfterOwnFault(error: unknown): Fate {
    void this.pillion.reportError(error);
    return { kind: 'deferred', delaySeconds: 60, by: 'error' };
  }

  private announce(job: Job, fate: Fate): void {
    job.durationMs = performance.now() - job.startedAt;
    try {
      for (const middleware of this.pillion.serverMiddleware.observersOf(job.worker)) {
        try {
          middleware.settled?.(job, fate);
        } catch (error) {
          void this.pillion.reportError(error);
        }
      }
      this.log.end(job, fate);
    } catch (error) {
      void this.pillion.reportError(error);
    }
    this.onFate(job, fate);
  }
}

/** No retry would read it either, and it is kept whatever its `retry` and `dead` say, since it never ran. */
function fateOfUnreadable(job: Job, error: unknown): Fate {
  recordFailure(job, error);
  return { kind: 'dead', error };
}

function fateAfterSuccess(job: Job): Fate {
  if (job.interruption === 'reclaimed') return RECLAIMED;
  if (job.chosenFate) return job.chosenFate;
  if (job.interruption && job.watchesSignal) return RETURNED;
  return job.performed ? DONE : SKIPPED;
}
