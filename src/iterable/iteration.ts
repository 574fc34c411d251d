import { PillionError } from '../errors';
import { parseJson, stringifyJson } from '../protocol/json';
import { whyNotJson } from '../protocol/strict-json';
import { CRASHES, crashesOf, SUSPECT } from '../server/crashes';
import type { Job } from '../server/job';
import { nextTurn } from '../support/promises';
import { organizationIdOf } from '../worker/context';
import type { Checkpoints } from './checkpoints';
import type { Iterating } from './iterating';
import { NO_CURSOR } from './progress';

// Items that never wait for I/O would otherwise keep signals, saves and the other jobs waiting.
const MAX_TURN_MS = 10;
// A crash lies within about a second's work of the saved cursor, so a job that gets this far alone is not its cause.
const PROBATION_MS = 5000;
const UNREADABLE_STATE_DELAY_SECONDS = 3;
const MAX_CURSOR_CHARACTERS = 100_000;

/** One run of a long job: from its saved cursor to its last item, or to the first reason to stop. */
export class Iteration {
  private turnBeganAt = performance.now();
  private firstFinishAt: number | undefined;

  constructor(
    private readonly job: Job,
    private readonly checkpoints: Checkpoints,
    private readonly worker: Iterating,
    private readonly args: never[],
  ) {}

  async run(): Promise<void> {
    const { checkpoints, worker, args } = this;
    try {
      await checkpoints.open();
      if ((await this.mayContinue()) && (await this.goThroughItems())) await worker.onComplete?.(...args);
      else if (this.job.chosenFate?.kind === 'skipped') await worker.onCancel?.(...args);
    } finally {
      checkpoints.close();
    }
  }

  /** Tells whether it came to the end. */
  private async goThroughItems(): Promise<boolean> {
    const { checkpoints, worker, args, job } = this;
    const cursor = checkpoints.cursorJson === NO_CURSOR ? undefined : parseJson(checkpoints.cursorJson);
    await worker[cursor === undefined ? 'onStart' : 'onResume']?.(...args);

    for await (const pair of await worker.iterate(cursor as never, ...args)) {
      // Encoded now, because the worker may change the object before it is saved.
      const cursorJson = this.encodeCursorOf(pair);
      if (!(await this.mayContinue())) return false;
      await worker.eachIteration(pair[0] as never, ...args);
      this.doubtEarlyReturn();
      checkpoints.cursorJson = cursorJson;
      this.firstFinishAt ??= performance.now();
      // A crash repeats what is not saved, which such a job can least afford.
      if (!job.worker.options.idempotent) await checkpoints.save();
    }
    this.doubtEarlyReturn();
    return true;
  }

  /** A worker that has seen its signal aborted may have returned with its work unfinished. */
  private doubtEarlyReturn(): void {
    if (this.job.watchesSignal) this.job.signal.throwIfAborted();
  }

  /** If not, it has chosen the job's fate. */
  private async mayContinue(): Promise<boolean> {
    const { job, checkpoints } = this;
    if (performance.now() - this.turnBeganAt > MAX_TURN_MS) {
      await nextTurn();
      this.turnBeganAt = performance.now();
    }
    const { organizations } = job.owner;
    const id = organizations.isConfigured ? organizationIdOf(job) : undefined;
    if (id !== undefined && !organizations.isKnownToBeClear(id)) await this.yieldToMaintenance(id);

    if (checkpoints.news === 'gone') job.chosenFate = { kind: 'reclaimed' };
    else if (checkpoints.news === 'cancelled') job.skip('cancelled');
    else if (checkpoints.failure) throw checkpoints.failure;
    else if (job.isAborted) throw job.signal.reason;
    else if (job.source.shouldYield() || this.passesProbation()) job.putBack();
    return job.chosenFate === undefined;
  }

  /**
   * Each item meets the check that a job does. A roll call expires the gate and waits for this job, so the all-clear
   * needs no more. Back in its queue, the job is buffered like any other.
   */
  private async yieldToMaintenance(id: string): Promise<void> {
    const { job } = this;
    const pillion = job.owner;
    try {
      if ((await pillion.organizations.enforcedState(id)) === 'maintenance') job.putBack();
    } catch (error) {
      await pillion.reportError(error);
      job.defer(UNREADABLE_STATE_DELAY_SECONDS, 'organization_state');
    }
  }

  /** A job that two processes died with runs alone. A long one must not keep a whole process to itself for hours. */
  private passesProbation(): boolean {
    const { job, firstFinishAt = Infinity } = this;
    if (crashesOf(job.payload) !== SUSPECT || performance.now() - firstFinishAt < PROBATION_MS) return false;
    job.keep({ [CRASHES]: undefined });
    return true;
  }

  private encodeCursorOf(pair: readonly unknown[]): string {
    const refuse = (problem: string) => new PillionError(`${this.job.worker.name}.iterate: ${problem}.`);
    // The value is not shown: it is the application's data, and this message is logged.
    if (!Array.isArray(pair) || pair.length !== 2) throw refuse('each value must be a pair. Yield [item, cursor]');
    const cursor: unknown = pair[1];
    if (cursor === undefined || cursor === null) {
      throw refuse(`a cursor of ${cursor} would restart the job. Yield the place to continue from, such as an id`);
    }
    const problem = whyNotJson(cursor, 'cursor', 1);
    if (problem) throw refuse(problem);
    const json = stringifyJson(cursor);
    if (json.length <= MAX_CURSOR_CHARACTERS) return json;
    throw refuse(`a cursor has ${json.length} characters, and the limit is ${MAX_CURSOR_CHARACTERS}. Yield an id`);
  }
}
