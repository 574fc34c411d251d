import type { Job } from '../../server/job';

interface Follower {
  job: Job;
  line: string;
  after?: Job;
  proceed?: () => void;
}

/** Keeps the jobs that are held without asking in order, behind those that asked before them and may yet be refused. */
export class Arrivals {
  /** Until it has started or has its fate. */
  private lastToAsk: Job | undefined;
  /** Oldest first, each until it has its fate. */
  private followers: Follower[] = [];

  /** False while the last to ask is in other middleware and its question is unsent, which could last any time. */
  get mayFollow(): boolean {
    return !this.lastToAsk?.awaitsAdmission;
  }

  /** If so, a job that asked could be refused and held before them. */
  hasFollowers(line: string): boolean {
    return this.followers.some((follower) => follower.line === line);
  }

  ask(job: Job): void {
    if (!hasItsFate(job)) this.lastToAsk = job;
  }

  /** Calls `hold` once the job before this one is out of the way. */
  follow(job: Job, line: string, hold: () => void): Promise<void> | void {
    if (hasItsFate(job)) return hold();
    const after = this.followers.findLast((follower) => follower.line === line)?.job ?? this.lastToAsk;
    if (after) return new Promise<void>((proceed) => this.followers.push({ job, line, after, proceed })).then(hold);
    this.followers.push({ job, line });
    return hold();
  }

  remove(job: Job): void {
    if (this.lastToAsk === job) this.lastToAsk = undefined;
    if (this.followers.length === 0) return;
    for (const { after, proceed } of this.followers) if (after === job) proceed!();
    this.followers = this.followers.filter((follower) => follower.job !== job);
  }
}

/** It can have, if a middleware called `next` after returning. Nobody must wait for it then. */
function hasItsFate(job: Job): boolean {
  return job.durationMs > 0;
}
