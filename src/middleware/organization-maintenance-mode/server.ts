import type { Organizations } from '../../organizations/organizations';
import type { MaintenanceState } from '../../organizations/source';
import type { Pillion } from '../../pillion';
import { writeTimestamp } from '../../protocol/timestamps';
import { Step } from '../../redis/step';
import type { Fate } from '../../server/fate';
import type { Job } from '../../server/job';
import type { Server as Process } from '../../server/server';
import { organizationIdOf } from '../../worker/context';
import type { Next, ServerMiddleware } from '../middleware';
import buffersLua from './buffers.lua';
import type { Duties } from './duties';
import { BUFFERED_AT, HEARTBEAT_FLAG, RESUME_FLAG } from './keys';
import { OrganizationMaintenanceModeLogger } from './logger';

const UNREADABLE_DELAY_SECONDS = 3;

/** Buffers the jobs of an organization in maintenance instead of running them. */
export class Server implements ServerMiddleware {
  readonly name = 'OrganizationMaintenanceMode';
  private readonly organizations: Organizations;
  private readonly processes = new Map<Process, Duties | undefined>();
  /** Workers that ran with no organization during someone's maintenance, until that is recorded in Redis. */
  private readonly unattributed = new Set<string>();
  private logger: OrganizationMaintenanceModeLogger | undefined;

  constructor(private readonly pillion: Pillion) {
    this.organizations = pillion.organizations;
    pillion.settings.onChange(() => this.assignDuties());
  }

  appliesTo(): boolean {
    return this.organizations.isConfigured;
  }

  call(job: Job, next: Next): Promise<void> {
    const id = organizationIdOf(job);
    if (id !== undefined) return this.organizations.isKnownToBeClear(id) ? next() : this.intercept(job, id, next);
    if (this.organizations.gate.ids.size > 0) this.unattributed.add(job.worker.name);
    return next();
  }

  settled(job: Job, fate: Fate): void {
    // The flag was for one enqueue, and not for a retry that Ruby's poller sends through its client middleware.
    if (fate.kind !== 'done' && job.payload[RESUME_FLAG] !== undefined) job.keep({ [RESUME_FLAG]: undefined });
  }

  start(process: Process): void {
    this.processes.set(process, undefined);
    this.assignDuties();
  }

  async stop(process: Process): Promise<void> {
    const duties = this.processes.get(process);
    this.processes.delete(process);
    await duties?.end();
  }

  private async intercept(job: Job, given: string, next: Next): Promise<void> {
    let state: MaintenanceState | undefined;
    try {
      state = await this.organizations.enforcedState(given);
    } catch (error) {
      const [process] = this.processes.keys();
      if (process) process.reportTrouble(error);
      else await this.pillion.reportError(error);
      return job.defer(UNREADABLE_DELAY_SECONDS * (1 + Math.random()), 'organization_state');
    }
    if (!state) return next();

    const id = this.organizations.keyOf(given);
    const action = state === 'maintenance_initialization' ? 'filtered' : job.worker.isCron ? 'skipped' : 'buffered';
    (this.logger ??= new OrganizationMaintenanceModeLogger(this.pillion)).log(action, id, job.payload, job.queue);
    if (action === 'filtered') return next();
    // Its schedule brings it back. Buffered, every missed tick would run at once.
    if (action === 'skipped') return job.skip(action);
    buffer(job, id);
  }

  /** Jobs follow the current settings, so the background work must too, or what is buffered would never be resumed. */
  private assignDuties(): void {
    for (const [process, duties] of this.processes) {
      const source = this.organizations.isConfigured ? this.organizations.source : undefined;
      if (source === duties?.source) continue;
      void duties?.end();
      process.heartbeat.info[HEARTBEAT_FLAG] = source !== undefined;
      // Loaded only now, so that a process which only enqueues does not pay for it.
      const { Duties } = require('./duties') as typeof import('./duties');
      this.processes.set(process, source && new Duties(process, source, this.unattributed));
    }
  }
}

function buffer(job: Job, id: string): void {
  const { enqueued_at } = job.payload;
  job.keep({ queue: job.queue, enqueued_at: undefined, [BUFFERED_AT]: writeTimestamp(Date.now()) });
  // It is not stored, since Resume writes a new one, but the job's log line still tells how long it queued.
  job.payload.enqueued_at = enqueued_at;
  job.hold(new Step(buffersLua, 'add', [id]), 'buffered');
}
