import { setTimeout as pause } from 'node:timers/promises';
import { PillionError } from '../../errors';
import type { Connection } from '../../redis/connection';
import { Script } from '../../redis/script';
import type { Step, Verdict } from '../../redis/step';
import type { Pulse } from '../liveness/pulse';
import { runOutsideScope } from '../../worker/scope';
import { type Acknowledgement, type AcknowledgementProblem, handBack, TO_FRONT_OF_QUEUE } from './acknowledgement';
import type { Capsule, FetchReply, Want } from './capsule';
import { claimsAmong } from './claim-id';
import exchangeLua from './exchange.lua';
import { type PendingAcknowledgement, PendingCommits } from './pending-commits';

const RETRY_PAUSE_MS = 200;
const KEPT_RETRY_MS = 1000;

interface Report {
  lapsed?: true;
  problems?: AcknowledgementProblem[];
  verdicts?: Record<number, Verdict | 'gone'>;
  claimed?: string[];
  errors?: string[];
}

export interface ExchangeOwner {
  readonly connection: Connection;
  readonly pulse: Pulse;
  readonly capsules: readonly Capsule[];
  /** The claims that are running or waiting for a slot. */
  openClaimIds(): string[];
  onLapse(lease: string): void;
  onError(error: unknown): void;
}

/**
 * All of one lease's traffic with its queues, one round trip at a time. Everything in it can be sent again, so a
 * failure of any kind is met by a new exchange, which also finds the claims whose reply was lost.
 */
export class Exchange {
  private readonly script = new Script(exchangeLua);
  private readonly pending = new PendingCommits();
  /** Acknowledgements whose move failed, and that wait to be tried again. */
  private readonly kept = new Set<PendingAcknowledgement>();
  private sequence = 0;
  private confirmed = 0;
  private state: 'idle' | 'due' | 'under way' | 'ended' = 'idle';
  private lastOneFailed = false;
  private lastFetchFailed = false;
  private onIdle: (() => void)[] = [];

  constructor(
    readonly lease: string,
    private readonly owner: ExchangeOwner,
  ) {
    this.script.include(TO_FRONT_OF_QUEUE.module);
  }

  get holdsLease(): boolean {
    return this.state !== 'ended' && this.owner.pulse.leaseIsValid;
  }

  /** Whether the last exchange failed, or the last fetch could not read a queue. */
  get isFailing(): boolean {
    return this.lastOneFailed || this.lastFetchFailed;
  }

  /** The number of the exchange that is under way. */
  get awaitedSequence(): number | undefined {
    return this.state === 'under way' ? this.sequence : undefined;
  }

  /** Acknowledges a job that is done and has no steps. */
  forget(claim: string, onCommitted?: () => void): void {
    this.pending.done.push(claim);
    if (onCommitted) this.pending.onDone.push(onCommitted);
    this.request();
  }

  acknowledge(acknowledgement: Acknowledgement, onCommitted?: () => void): void {
    if (acknowledgement.move) this.script.include(acknowledgement.move.module);
    if (acknowledgement.steps) this.link(acknowledgement.steps);
    this.pending.acknowledgements.push({ acknowledgement, onCommitted });
    this.request();
  }

  admit(claim: string, steps: readonly Step[], undo: readonly Step[]): Promise<Verdict | 'gone' | undefined> {
    this.link(steps);
    this.link(undo);
    const admission = { claim, steps, undo: undo.length > 0 ? JSON.stringify(undo) : undefined };
    return new Promise((resolve) => {
      this.pending.admissions.push({ admission, resolve });
      this.request();
    });
  }

  /** Asks for an exchange once the jobs that are running now have had their turn. */
  request(): void {
    if (this.state === 'ended') queueMicrotask(() => this.pending.abandon());
    if (this.state !== 'idle') return;
    this.state = 'due';
    runOutsideScope(() => setImmediate(() => this.state === 'due' && this.send()));
  }

  /** Exchanges at once if nothing is under way: an idle process should not wait for anything to fetch a new job. */
  requestNow(): void {
    if (this.state === 'idle') this.send();
  }

  /** Resolves when all that can be committed has been. */
  idle(): Promise<void> {
    return new Promise((resolve) =>
      this.state === 'idle' || this.state === 'ended' ? resolve() : this.onIdle.push(resolve),
    );
  }

  end(): void {
    this.rest('ended');
    this.pending.acknowledgements.push(...this.kept);
    this.kept.clear();
    this.pending.abandon();
  }

  private link(steps: readonly Step[]): void {
    for (const step of steps) this.script.include(step.module);
  }

  private rest(state: 'idle' | 'ended'): void {
    this.state = state;
    for (const resolve of this.onIdle.splice(0)) resolve();
  }

  private send(): void {
    const commits = this.pending.take();
    // A backlog of commits is cleared first, or a slow Redis would let it grow without bound.
    const wants = this.holdsLease && this.pending.isEmpty ? this.gatherWants() : [];
    if (commits.isEmpty && wants.length === 0 && this.confirmed === this.sequence) return this.rest('idle');

    this.state = 'under way';
    const request = JSON.stringify({
      lease: this.lease,
      sequence: ++this.sequence,
      confirmed: this.confirmed,
      done: commits.done,
      acknowledgements: commits.acknowledgements.map(({ acknowledgement }) => acknowledgement),
      admissions: commits.admissions.map(({ admission }) => admission),
      wants,
    });
    this.owner.connection
      .run((redis) => this.script.run<[Buffer, ...FetchReply[]]>(redis, [request], { buffers: true }))
      .then(
        ([report, ...fetched]) => this.receive(commits, wants, JSON.parse(report.toString()) as Report, fetched),
        (error: unknown) => this.tryAgain(commits, error),
      )
      .catch((error: unknown) => this.owner.onError(error));
  }

  private gatherWants(): Want[] {
    const now = performance.now();
    return this.owner.capsules.flatMap((capsule) => capsule.want(now, this.owner.pulse.roundTripMs) ?? []);
  }

  private async tryAgain(commits: PendingCommits, error: unknown): Promise<void> {
    this.pending.restore(commits);
    this.lastOneFailed = true;
    if (this.state !== 'ended') this.owner.onError(error);
    await pause(RETRY_PAUSE_MS, undefined, { ref: false });
    if (this.state === 'ended') this.pending.abandon();
    else this.send();
  }

  private receive(commits: PendingCommits, wants: Want[], report: Report, fetched: FetchReply[]): void {
    if (report.lapsed) this.owner.onLapse(this.lease);
    if (this.state === 'ended') return commits.abandon();
    this.confirmed = this.sequence;
    this.lastOneFailed = false;
    if (wants.length > 0) this.lastFetchFailed = report.errors !== undefined;
    const { holdsUpSlots } = commits;

    for (const error of report.errors ?? []) this.owner.onError(new PillionError(error));
    const kept = (report.problems ?? []).map((problem) => this.handleProblem(commits, problem));
    if (report.claimed) this.handBackStrays(report.claimed);
    wants.forEach((want, index) => this.owner.capsules[want.capsule]!.receive(want, fetched[index]!, this));
    // In turns, or one capsule whose jobs block the event loop would have all that the others claim handed back.
    for (const capsule of this.owner.capsules.toSorted((a, b) => a.lastStartAt - b.lastStartAt)) capsule.fill();
    for (const onDone of commits.onDone) onDone();
    for (const each of commits.acknowledgements) if (!kept.includes(each)) each.onCommitted?.();
    commits.admissions.forEach(({ resolve }, index) => resolve(report.verdicts?.[index + 1]));

    // Jobs that waited for this reply will have more to commit in a moment. Otherwise Redis can work while they run.
    if (!holdsUpSlots) return this.send();
    this.state = 'idle';
    this.request();
  }

  /** Returns the acknowledgement if it has to be tried again. */
  private handleProblem(commits: PendingCommits, { position, error, kept }: AcknowledgementProblem) {
    const consequence = kept ? 'The job stays claimed until it can be stored' : 'The job itself is safe';
    this.owner.onError(new PillionError(`A step of an acknowledgement failed in Redis. ${consequence}. ${error}`));
    if (!kept) return undefined;
    const pending = commits.acknowledgements[position - 1]!;
    this.kept.add(pending);
    setTimeout(
      () => this.kept.delete(pending) && this.acknowledge(pending.acknowledgement, pending.onCommitted),
      KEPT_RETRY_MS,
    ).unref();
    return pending;
  }

  private handBackStrays(claimed: string[]): void {
    const kept = [...this.kept].map(({ acknowledgement }) => acknowledgement.claim);
    const known = new Set([...this.owner.openClaimIds(), ...this.pending.claimIds, ...kept]);
    for (const { id } of claimsAmong(claimed)) if (!known.has(id)) this.acknowledge(handBack(id));
    for (const capsule of this.owner.capsules) capsule.wake();
  }
}
