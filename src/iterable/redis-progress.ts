import { PillionError } from '../errors';
import { keys } from '../protocol/keys';
import { type Connection, replies } from '../redis/connection';
import { Step, type StepArgument } from '../redis/step';
import type { Job } from '../server/job';
import { NO_CURSOR, type Progress, type ProgressStore, type StoredProgress } from './progress';
import progressLua from './progress.lua';

const DAY_SECONDS = 24 * 60 * 60;
// Sidekiq's, and longer than its default retries take in all.
const TTL_SECONDS = 30 * DAY_SECONDS;
// As long as `dead` keeps a job by default.
const PARKED_TTL_SECONDS = 180 * DAY_SECONDS;

/** Sidekiq's iteration state. A job's own reads and writes go through its claim, so one that has lost it changes nothing. */
export class RedisProgress implements ProgressStore {
  constructor(private readonly redis: Connection) {}

  async load(job: Job): Promise<StoredProgress | 'gone'> {
    const reply = await underClaim(job, new Step(progressLua, 'load', [keys.iteration(job.jid)]));
    return reply === 'gone' ? reply : decode(JSON.parse(reply.result as string) as Record<string, string>);
  }

  async save(job: Job, progress: Progress): Promise<'saved' | 'cancelled' | 'gone'> {
    const reply = await underClaim(job, saveStep(job, progress, TTL_SECONDS));
    if (reply === 'gone') return reply;
    return reply.result === undefined ? 'saved' : 'cancelled';
  }

  saveAtEnd(job: Job, progress: Progress, { parked }: { parked: boolean }): void {
    job.atAcknowledgement(saveStep(job, progress, parked ? PARKED_TTL_SECONDS : TTL_SECONDS));
  }

  keepAtEnd(job: Job): void {
    job.atAcknowledgement(new Step(progressLua, 'keep', [keys.iteration(job.jid), PARKED_TTL_SECONDS]));
  }

  forgetAtEnd(job: Job): void {
    job.atAcknowledgement(new Step(progressLua, 'forget', [keys.iteration(job.jid)]));
  }

  async read(jid: string): Promise<StoredProgress | undefined> {
    const fields = await this.redis.run((redis) => redis.hgetall(keys.iteration(jid)));
    return Object.keys(fields).length > 0 ? decode(fields) : undefined;
  }

  async cancel(jid: string): Promise<void> {
    const key = keys.iteration(jid);
    const now = Math.floor(Date.now() / 1000);
    // Sidekiq's API fails on a state that has no cursor field.
    await this.redis.run((redis) =>
      replies(redis.multi().hsetnx(key, 'cancelled', now).hsetnx(key, 'c', NO_CURSOR).expire(key, PARKED_TTL_SECONDS)),
    );
  }
}

function saveStep(job: Job, { executions, cursorJson, runtimeSeconds }: Progress, ttlSeconds: number): Step {
  const values = [String(executions), cursorJson, runtimeSeconds.toFixed(3)];
  return new Step(progressLua, 'save', [keys.iteration(job.jid), ttlSeconds, ...values]);
}

async function underClaim(job: Job, step: Step): Promise<{ result: StepArgument | undefined } | 'gone'> {
  const verdict = await job.source.admit([step], []);
  if (verdict === 'gone') return verdict;
  if (verdict?.error)
    throw new PillionError(`Redis refused the progress in ${keys.iteration(job.jid)}: ${verdict.error}`);
  return { result: verdict?.results?.[1] };
}

function decode({ ex, c = NO_CURSOR, rt, cancelled }: Record<string, string | undefined>): StoredProgress {
  return {
    executions: Number(ex) || 0,
    cursorJson: c,
    runtimeSeconds: Number(rt) || 0,
    cancelledAt: cancelled === undefined ? undefined : new Date(Number(cancelled) * 1000),
  };
}
