import { setTimeout as pause } from 'node:timers/promises';
import { PillionError } from '../../errors';
import type { Connection } from '../../redis/connection';
import { Script } from '../../redis/script';
import type { Step, Verdict } from '../../redis/step';
import type { Pulse } from '../liveness/pulse';
import { runOutsideScope } from '../../worker/scope';
import { type Acknowledgement, type AcknowledgementProblem, handBack } from './acknowledgement';
import type { Capsule, Want } from './capsule';
import { claimsAmong } from './claim-id';
import exchangeLua from './exchange.lua';
import { type PendingAcknowledgement, PendingCommits } from './pending-commits';
import { Trip } from './trip';

const RETRY_PAUSE_MS = 200;
const KEPT_RETRY_MS = 1000;
// Below this, a second round trip costs more than it overlaps.
const MIN_CONVOY = 10;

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
 * All of one lease's traffic with its queues. Two round trips can be under way, so that Redis serves half of the slots
 * while the process serves the others. Everything in them can be sent again, so a failure of any kind is met by giving
 * up both and making a new one, which also finds the claims whose reply was lost.
 */
export class Exchange {
  private readonly script = new Script(exchangeLua);
  private readonly pending = new PendingCommits();
  /** Acknowledgements whose move failed, and that wait to be tried again. */
  private readonly kept = new Set<PendingAcknowledgement>();
  /** Oldest first. */
  private readonly underWay: Trip[] = [];
  /** How many commits are worth a round trip of their own. */
  private readonly convoy: number;
  private sequence = 0;
  private confirmed = 0;
  /** It is `settling` from a refusal until the refused jobs have said where they go, so that no later job passes them. */
  private state: 'open' | 'settling' | 'pausing' | 'ended' = 'open';
  private isDue = false;
  private lastOneFailed = false;
  private lastFetchFailed = false;
  private onIdle: (() => void)[] = [];

  constructor(
    readonly lease: string,
    private readonly owner: ExchangeOwner,
  ) {
    const slots = owner.capsules.reduce((sum, { plan }) => sum + plan.concurrency, 0);
    this.convoy = Math.max(Math.ceil(slots / 2), MIN_CONVOY);
  }

  get holdsLease(): boolean {
    return this.state !== 'ended' && this.owner.pulse.leaseIsValid;
  }

  /** Whether the last exchange failed, or the last fetch could not read a queue. */
  get isFailing(): boolean {
    return this.lastOneFailed || this.lastFetchFailed;
  }

  /** The number of the oldest exchange that has not been answered. */
  get awaitedSequence(): number | undefined {
    return this.state === 'pausing' ? this.sequence : this.underWay[0]?.sequence;
  }

  /** Acknowledges a job that is done and has no steps. */
  forget(claim: string, onCommitted?: () => void): void {
    this.pending.done.push(claim);
    if (onCommitted) this.pending.onDone.push(onCommitted);
    this.requestCommit();
  }

  acknowledge(acknowledgement: Acknowledgement, onCommitted?: () => void): void {
    this.link(acknowledgement.steps);
    this.pending.addAcknowledgement({ acknowledgement, onCommitted });
    this.requestCommit();
  }

  admit(claim: string, steps: readonly Step[], undo: readonly Step[]): Promise<Verdict | 'gone' | undefined> {
    this.link(steps);
    this.link(undo);
    return new Promise((resolve) => {
      this.pending.admissions.push({ claim, steps, undo, resolve });
      this.requestCommit();
    });
  }

  /** Asks for an exchange once the jobs that are running now have had their turn. */
  request(): void {
    if (this.state === 'ended') queueMicrotask(() => this.pending.abandon());
    if (this.isDue || !this.maySend) return;
    this.isDue = true;
    runOutsideScope(() =>
      setImmediate(() => {
        this.isDue = false;
        this.send();
      }),
    );
  }

  /** Exchanges at once if nothing is under way: an idle process should not wait for anything to fetch a new job. */
  requestNow(): void {
    if (this.isIdle) this.send();
  }

  /** Resolves when all that can be committed has been. */
  idle(): Promise<void> {
    return new Promise((resolve) => (this.isIdle || this.state === 'ended' ? resolve() : this.onIdle.push(resolve)));
  }

  end(): void {
    this.state = 'ended';
    this.giveUpTrips();
    for (const kept of this.kept) this.pending.addAcknowledgement(kept);
    this.kept.clear();
    this.pending.abandon();
    this.announceIdle();
  }

  private get isIdle(): boolean {
    return this.state === 'open' && !this.isDue && this.underWay.length === 0;
  }

  private get maySend(): boolean {
    if (this.state !== 'open') return false;
    if (this.underWay.length !== 1) return this.underWay.length === 0;
    return !this.lastOneFailed && (this.pending.heldUpSlots > 0 || this.pending.size >= this.convoy);
  }

  /** Half of the slots do not wait for the others, or Redis and the process would only ever work in turns. */
  private requestCommit(): void {
    if (this.pending.heldUpSlots >= this.convoy && this.maySend) runOutsideScope(() => this.send());
    this.request();
  }

  private link(steps: readonly Step[]): void {
    for (const step of steps) this.script.include(step.module);
  }

  private announceIdle(): void {
    for (const resolve of this.onIdle.splice(0)) resolve();
  }

  private send(): void {
    if (!this.maySend) return;
    const commits = this.pending.take();
    // A backlog of commits is cleared first, or a slow Redis would let it grow without bound.
    const wants = this.holdsLease && this.pending.size === 0 ? this.gatherWants() : [];
    if (commits.size === 0 && wants.length === 0 && this.confirmed === this.sequence) return this.announceIdle();

    const follows = this.underWay[0]?.sequence ?? this.confirmed;
    const trip = new Trip(++this.sequence, commits, wants);
    this.underWay.push(trip);
    trip
      .make(this.owner.connection, this.script, this.lease, follows, this.underWay.length > 1)
      .then(
        () => this.receiveInOrder(),
        (error: unknown) => (this.underWay.includes(trip) ? this.tryAgain(error) : undefined),
      )
      .catch((error: unknown) => this.owner.onError(error));
  }

  private gatherWants(): Want[] {
    const now = performance.now();
    const wants = this.owner.capsules.map((capsule) => capsule.want(now, this.owner.pulse.roundTripMs));
    return wants.filter((want) => want !== undefined);
  }

  private giveUpTrips(): void {
    for (const { commits, wants } of this.underWay.splice(0).reverse()) {
      this.pending.restore(commits);
      for (const want of wants) this.owner.capsules[want.capsule]!.withdraw(want);
    }
  }

  private async tryAgain(error: unknown): Promise<void> {
    this.giveUpTrips();
    this.state = 'pausing';
    this.lastOneFailed = true;
    this.owner.onError(error);
    await pause(RETRY_PAUSE_MS, undefined, { ref: false });
    this.reopenFrom('pausing');
  }

  private reopenFrom(state: 'settling' | 'pausing'): void {
    if (this.state !== state) return;
    this.state = 'open';
    this.send();
  }

  private receiveInOrder(): void {
    for (let trip; (trip = this.underWay[0])?.report;) {
      if (trip.report.lapsed) this.owner.onLapse(this.lease);
      if (this.state !== 'ended') this.receive(this.underWay.shift()!);
    }
  }

  private receive(trip: Trip): void {
    const { commits, report } = trip;
    const { problems = [], claimed, verdicts, refused, postponed } = report!;
    this.confirmed = trip.sequence;
    this.lastOneFailed = false;
    if (refused) this.state = 'settling';
    if (postponed) this.pending.admissions.unshift(...commits.admissions.splice(0));

    const kept = problems.map((problem) => this.handleProblem(commits, problem));
    if (claimed) this.handBackStrays(claimed);
    this.startFetched(trip);
    commits.confirm(verdicts, kept);
    this.goOnAfter(commits);
  }

  private startFetched({ commits, wants, report, fetched }: Trip): void {
    const { errors = [] } = report!;
    if (wants.length > 0) this.lastFetchFailed = errors.length > 0;
    for (const error of errors) this.owner.onError(new PillionError(error));
    wants.forEach((want, index) => this.owner.capsules[want.capsule]!.receive(want, fetched[index]!, this));
    // Redis can fetch more while these jobs start, unless they must first give up their slots. Not during a stop, which
    // would take it for idle before these jobs were handed back.
    const mayFetchMore = commits.heldUpSlots === 0 && this.onIdle.length === 0;
    if (mayFetchMore && fetched.some(([ranDry]) => !ranDry)) this.send();
    // In turns, or one capsule whose jobs block the event loop would have all that the others claim handed back.
    for (const capsule of this.owner.capsules.toSorted((a, b) => a.lastStartAt - b.lastStartAt)) capsule.fill();
  }

  private goOnAfter(commits: PendingCommits): void {
    if (this.state === 'settling' && this.underWay.length === 0) setImmediate(() => this.reopenFrom('settling'));
    // Jobs that waited for this reply will have more to commit in a moment. Otherwise Redis can work while they run.
    else if (commits.heldUpSlots > 0) this.request();
    else this.send();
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
    const ending = [this.pending, ...this.underWay.map(({ commits }) => commits)].flatMap(({ claimIds }) => claimIds);
    const kept = [...this.kept].map(({ acknowledgement }) => acknowledgement.claim);
    const known = new Set([...this.owner.openClaimIds(), ...ending, ...kept]);
    for (const { id } of claimsAmong(claimed)) if (!known.has(id)) this.acknowledge(handBack(id));
    for (const capsule of this.owner.capsules) capsule.wake();
  }
}
