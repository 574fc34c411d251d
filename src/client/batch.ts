import { EnqueueError } from '../errors';
import type { Script, ScriptArgument } from '../redis/script';
import { deliverResults, type Step, type Verdict } from '../redis/step';
import type { OutgoingJob } from './outgoing-job';

// In plain jobs.
const FIRST_READY_WEIGHT = 8;
const MAX_READY_WEIGHT = 128;
const MAX_WEIGHT = 250;
// A job's steps take Redis far longer than storing it does.
const WEIGHT_WITH_STEPS = 3;
const MAX_CHARACTERS = 1_000_000;

/** Jobs that go to the same key. `push.lua` describes the plan that is made of these. */
interface Group {
  queue: string;
  jobs: OutgoingJob[];
  payloads: string[];
  /** For the schedule: each job's due time. */
  at?: number[];
  steps?: Record<number, Step[]>;
}

/** For each group, counted from 1: the error that failed it whole, or verdicts by the position of the job. */
export type PushReply = Record<number, { error?: string; verdicts?: Record<number, Verdict> } | undefined>;

/** The jobs that one call of the push script carries. */
export class Batch {
  private readonly groups = new Map<string, Group>();
  private readonly settled = Promise.withResolvers<void>();
  private weight = 0;
  private characters = 0;

  /**
   * Whether it is worth sending without waiting for more. The first is small, so that Redis stores one batch while the
   * next is being encoded. Each that is under way doubles that, because every send has a fixed cost.
   */
  isReady(underWay: number): boolean {
    return this.weight >= Math.min(FIRST_READY_WEIGHT << underWay, MAX_READY_WEIGHT) || this.isFull;
  }

  get isFull(): boolean {
    return this.weight >= MAX_WEIGHT || this.characters >= MAX_CHARACTERS;
  }

  add(job: OutgoingJob, payload: string): Promise<void> {
    const { queue, at, steps } = job;
    // No queue's name is empty or starts with half a surrogate pair, so the two kinds of key cannot meet.
    const key = at === undefined ? queue : `\ud800${queue}`;
    let group = this.groups.get(key);
    if (!group) this.groups.set(key, (group = { queue, jobs: [], payloads: [] }));
    group.jobs.push(job);
    group.payloads.push(payload);
    if (at !== undefined) (group.at ??= []).push(at / 1000);
    if (steps) (group.steps ??= {})[group.jobs.length] = steps;
    this.weight += steps ? WEIGHT_WITH_STEPS : 1;
    this.characters += payload.length;
    job.status = 'pending';
    return this.settled.promise;
  }

  /** The plan and the payloads. Links the modules of the jobs' steps into `script`. */
  toArguments(script: Script): ScriptArgument[] {
    const groups = [...this.groups.values()];
    for (const { steps } of groups) {
      if (steps) for (const list of Object.values(steps)) for (const step of list) script.include(step.module);
    }
    const [first] = groups;
    const isPlain = groups.length === 1 && !first!.at && !first!.steps;
    const plan = isPlain
      ? `=${first!.queue}`
      : JSON.stringify(groups.map(({ queue, jobs, at, steps }) => ({ queue, size: jobs.length, at, steps })));
    return [plan].concat(...groups.map(({ payloads }) => payloads));
  }

  complete(reply: PushReply): void {
    let position = 0;
    for (const { jobs } of this.groups.values()) {
      const { error, verdicts } = reply[++position] ?? {};
      jobs.forEach((job, index) => applyVerdict(job, error ? { error } : verdicts?.[index + 1]));
    }
    this.settled.resolve();
  }

  fail(outcome: EnqueueError['outcome'], reason: string): void {
    for (const { jobs } of this.groups.values()) for (const job of jobs) failJob(job, outcome, reason);
    this.settled.resolve();
  }
}

function applyVerdict(job: OutgoingJob, verdict: Verdict | undefined): void {
  if (verdict?.error) return failJob(job, 'not_enqueued', `Redis answered: ${verdict.error}`);
  job.status = verdict?.stop ? 'dropped' : 'enqueued';
  try {
    if (verdict) deliverResults(job.steps!, verdict);
  } catch (error) {
    job.error = error as Error;
  }
}

function failJob(job: OutgoingJob, outcome: EnqueueError['outcome'], reason: string): void {
  const { worker, jid } = job;
  const summary =
    outcome === 'unknown'
      ? `It is unknown whether ${worker.name} JID-${jid} was enqueued, so enqueueing it again may run it twice.`
      : `${worker.name} was not enqueued.`;
  job.status = 'failed';
  job.error = new EnqueueError(`${summary} ${reason}`, outcome, [jid]);
}
