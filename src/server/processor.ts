import { jobClassOf } from '../active-job/wrapper';
import { PillionError } from '../errors';
import type { Pillion } from '../pillion';
import { decodePayload, InvalidPayloadError } from '../protocol/payload';
import { Step } from '../redis/step';
import { Bag } from '../support/bag';
import { UNKNOWN_WORKER, type WorkerDefinition } from '../worker/definition';
import { runInScope, runOutsideScope } from '../worker/scope';
import { crashesOf, SUSPECT } from './crashes';
import { Executor } from './executor';
import { type Fate, isFailure } from './fate';
import { acknowledgeFate, buryInvalid } from './fetching/acknowledgement';
import { Capsule, type CapsuleOwner } from './fetching/capsule';
import type { Claim } from './fetching/claim';
import { Job } from './job';
import leasesLua from './liveness/leases.lua';
import type { Pulse } from './liveness/pulse';
import type { Statistics } from './presence/statistics';
import type { CapsulePlan } from './queue-plan';

const MARK_ALONE = new Step(leasesLua, 'mark_alone');

const INTERRUPTIONS = {
  shutdown: 'The process is shutting down. The job will run again.',
  reclaimed: 'This process was presumed dead, and another has taken the job over.',
};

/** Takes claims from their slot to their acknowledgement. */
export class Processor implements CapsuleOwner {
  readonly capsules: Capsule[];
  readonly running = new Bag<Claim>();
  private readonly executor: Executor;
  private isOpen = false;
  /** The job that has, or is waiting to have, the process to itself. */
  private suspect: Claim | undefined;
  private waiters: { size: number; resolve: () => void }[] = [];

  constructor(
    private readonly pillion: Pillion,
    private readonly workers: ReadonlyMap<string, WorkerDefinition>,
    plans: readonly CapsulePlan[],
    pulse: Pulse,
    private readonly statistics: Statistics,
    private readonly onRoom: () => void,
  ) {
    this.capsules = plans.map((plan, index) => new Capsule(index, plan, pulse.cursors[index]!, this));
    this.executor = new Executor(pillion, (job, fate) => this.acknowledge(job, fate));
  }

  get isTakingJobs(): boolean {
    return this.isOpen && !this.suspect;
  }

  awaitsEndOf(claim: Claim): boolean {
    return !this.isOpen || (this.suspect !== undefined && this.suspect !== claim);
  }

  open(): void {
    this.isOpen = true;
    this.onRoom();
  }

  /** Starts no more jobs. */
  close(): void {
    this.isOpen = false;
    this.handBackWaiting();
  }

  handBackWaiting(): void {
    for (const capsule of this.capsules) capsule.handBackWaiting();
  }

  /** Resolves once no more than `size` jobs hold a slot. */
  shrunkTo(size: number): Promise<void> {
    return new Promise((resolve) => (this.running.size <= size ? resolve() : this.waiters.push({ size, resolve })));
  }

  interruptAll(interruption: keyof typeof INTERRUPTIONS): void {
    for (const { job } of this.running.toArray()) {
      if (!job || job.interruption === 'reclaimed') continue;
      job.interruption = interruption;
      runInScope(job.scope, () => job.abort(new PillionError(INTERRUPTIONS[interruption])));
    }
  }

  process(claim: Claim): void {
    this.running.add(claim);
    let job: Job;
    try {
      const payload = decodePayload(claim.entry);
      const worker = this.workers.get(payload.class) ?? this.workers.get(jobClassOf(payload)) ?? UNKNOWN_WORKER;
      job = claim.job = new Job(payload, worker, claim, this.pillion);
    } catch (error) {
      return this.bury(
        claim,
        error instanceof InvalidPayloadError ? error : new InvalidPayloadError('The entry is too large'),
      );
    }
    if (crashesOf(job.payload) === SUSPECT && job.worker.workerClass) void this.runAlone(claim, job);
    else this.executor.execute(job);
  }

  /** A job that two processes died with runs by itself, so that a third death can be laid at its door. */
  private async runAlone(claim: Claim, job: Job): Promise<void> {
    this.suspect = claim;
    this.handBackWaiting();
    job.logger.warn('This job was recovered from two crashes. It will run alone, once the running jobs have finished');
    await this.shrunkTo(1);
    if (!this.isOpen) return this.acknowledge(job, { kind: 'returned' });
    job.atAdmission(MARK_ALONE);
    if (await job.admit()) this.executor.execute(job);
    else this.acknowledge(job, job.chosenFate!);
  }

  private bury(claim: Claim, error: InvalidPayloadError): void {
    const report = new InvalidPayloadError(`${error.message}, so it was moved from the queue ${claim.queue} to dead`);
    void runOutsideScope(() => this.pillion.reportError(report));
    claim.exchange.acknowledge(buryInvalid(claim.id, claim, error));
    this.release(claim);
  }

  private acknowledge(job: Job, fate: Fate): void {
    const claim = job.source as Claim;
    if (fate.kind === 'done' || isFailure(fate)) this.statistics.record(job, fate.kind !== 'done');

    // A crash repeats every job that is not yet acknowledged, so one that must not run twice keeps its slot till then.
    const keepsSlot = (job.performed && !job.worker.options.idempotent) || claim === this.suspect;
    const onCommitted = keepsSlot ? () => this.release(claim) : undefined;
    if (fate.kind === 'done' && !job.acknowledgementSteps && claim.undo.length === 0)
      claim.exchange.forget(claim.id, onCommitted);
    else claim.exchange.acknowledge(acknowledgeFate(claim.id, job, fate, claim.undo), onCommitted);
    if (!keepsSlot) this.release(claim);
  }

  private release(claim: Claim): void {
    this.running.delete(claim);
    if (claim === this.suspect) this.suspect = undefined;
    if (this.waiters.length > 0) this.notifyWaiters();
    claim.capsule.release(claim);
    this.onRoom();
  }

  private notifyWaiters(): void {
    for (const { size, resolve } of this.waiters) if (this.running.size <= size) resolve();
    this.waiters = this.waiters.filter(({ size }) => this.running.size > size);
  }
}
