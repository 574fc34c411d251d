import { Step } from '../../redis/step';
import type { Job } from '../../server/job';
import { limitName } from '../holds/hold';
import type { Next } from '../middleware';
import { Arrivals } from './arrivals';
import type { Limit, Policy, Terms } from './limit';
import { keyOf } from './scope';
import { forfeit, noteRelease, removeTicket, type Ticket, ticketOf } from './ticket';

// For how long a refusal is taken to hold for the jobs that follow.
const CROWDED_MS = 50;

/** Lets one worker's jobs through its limit, or holds them. */
export class Gate<L extends Limit = Limit> {
  readonly arrivals = new Arrivals();
  private readonly sharedName: string;
  private readonly crowded = new Set<string>();
  private crowdedUntil = 0;

  constructor(
    private readonly policy: Policy,
    worker: string,
    readonly limit: L,
  ) {
    this.sharedName = limitName(worker);
  }

  pass(job: Job, next: Next): unknown {
    const terms = this.limit.terms();
    return terms instanceof Promise ? terms.then((read) => this.ask(job, read, next)) : this.ask(job, terms, next);
  }

  private ask(job: Job, terms: Terms, next: Next): unknown {
    const { kind, module, undo } = this.policy;
    const key = this.limit.per && keyOf(job, this.limit.per);
    const name = key === undefined ? this.sharedName : `${this.sharedName}/${key}`;
    const ticket = ticketOf(job);
    if (ticket?.kind === kind) noteRelease(job, ticket);
    if (!ticket) {
      if (this.isSureToWait(job, name)) return this.arrivals.follow(job, name, () => this.hold(job, name, terms));
      this.arrivals.ask(job);
    }
    const onRefusal = () => {
      this.noteCrowded(name);
      this.hold(job, name, terms, ticket);
    };
    job.atAdmission(
      new Step(module, 'admit', [name, ticket?.rank ?? 0, ...terms], onRefusal),
      undo === undefined ? undefined : new Step(module, undo, [name, ...terms]),
    );
    return next();
  }

  /**
   * Holding a job without asking saves a round trip in a slot, so a backlog gets out of other jobs' way sooner. It is
   * never wrong, because a hold releases whatever there is room for.
   */
  private isSureToWait(job: Job, name: string): boolean {
    if (this.arrivals.hasFollowers(name)) return true;
    return job.startedAt <= this.crowdedUntil && this.crowded.has(name) && this.arrivals.mayFollow;
  }

  private noteCrowded(name: string): void {
    const now = performance.now();
    if (now > this.crowdedUntil) {
      this.crowded.clear();
      this.crowdedUntil = now + CROWDED_MS;
    }
    this.crowded.add(name);
  }

  private hold(job: Job, name: string, terms: Terms, ticket?: Ticket): void {
    const { kind, module } = this.policy;
    job.hold(new Step(module, 'hold', [name, ticket?.rank ?? 0, ...terms]), kind);
    removeTicket(job);
    // If the next job there would be refused here too, two limits would pass a whole backlog to and fro.
    if (ticket) forfeit(job, ticket, { toNextJob: this.limit.per !== undefined && ticket.name !== name });
  }
}
