import { PillionError } from '../errors';
import type { Pillion } from '../pillion';
import { decodePayload } from '../protocol/payload';
import { Executor } from '../server/executor';
import type { Fate } from '../server/fate';
import { Job, type JobSource } from '../server/job';
import { currentScope } from '../worker/scope';
import type { StoredJob } from './recorded-job';

const MAX_GENERATIONS = 10_000;

/** Commits no step, and so grants every admission. */
class MemorySource implements JobSource {
  readonly queue: string;
  readonly entry: Buffer;

  constructor(readonly stored: StoredJob) {
    this.queue = stored.queue;
    this.entry = Buffer.from(stored.json);
  }

  mayStart(): boolean {
    return true;
  }

  shouldYield(): boolean {
    return false;
  }

  async admit(): Promise<undefined> {
    return undefined;
  }
}

/** Runs a job through the server middleware and the retry rules, as a server does. */
export function runJob(pillion: Pillion, stored: StoredJob): Promise<{ job: Job; fate: Fate }> {
  if (stored.generation > MAX_GENERATIONS) {
    throw new PillionError(
      `${stored.worker.name} follows ${MAX_GENERATIONS} runs that each led to the next, so there seems to be no end. ` +
        'Use fake() with performJob, or with drain(Worker, { scheduled: false }).',
    );
  }
  const source = new MemorySource(stored);
  return new Promise((resolve) => {
    const executor = new Executor(pillion, (job, fate) => resolve({ job, fate }));
    executor.execute(new Job(decodePayload(source.entry), stored.worker, source, pillion));
  });
}

/** The generation of a job that is enqueued now. */
export function nextGeneration(): number {
  const source = currentScope()?.job?.source;
  return source instanceof MemorySource ? source.stored.generation + 1 : 0;
}
