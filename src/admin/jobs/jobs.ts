import type { Pillion } from '../../pillion';
import * as is from '../../settings/rules';
import { MAX_JOBS } from '../bounds';
import { type Action, deleteJob, killJob, moveJobTo, retryJob, runJob } from './actions';
import { Changer, type Outcome } from './changer';
import { detailOf, type JobDetail, type JobSummary, summaryOf } from './describe';
import { WaitingEntry } from './entry';
import { type JobFilter, Matcher } from './filter';
import { isCreatedOrBackSince, isCreatedSince, type IsNewcomer } from './newcomers';
import { type Place, type Scope, storeOf, survey } from './place';
import { readMarked, readRun } from './reader';
import { decodeToken } from './tokens';
import { Walk } from './walk';

const PAGE = 25;
const BATCH = 250;

/** Which part of a list to read. */
export interface PageOptions {
  offset?: number;
  /** Default: 25. At most 1,000. */
  count?: number;
  /** Start from the tail: the newest in a queue or in `dead`, the last due in `scheduled` and `retry`. */
  reverse?: boolean;
}

/** How far a search or a change has come, in jobs. */
export interface Progress {
  examined: number;
  /** An estimate until the work is done. */
  total: number;
}

/** When a search returns, and where it continues. */
export interface SearchOptions {
  /** Return once this many have matched. Default: 25. At most 1,000. */
  count?: number;
  /** From the last result, to go on where that stopped. */
  cursor?: string;
  /** Return after about this long, whatever has been found. Default: 500. */
  budgetMs?: number;
}

/** The matches of one call of a search. */
export interface SearchResult extends Progress {
  jobs: JobSummary[];
  /** Absent when the search is complete. */
  cursor: string | undefined;
}

/** A handle, several, or every job in a scope that matches a filter. */
export type Selection = string | readonly string[] | { in: Scope; filter?: JobFilter };

/** For the methods that change jobs. */
export interface ChangeOptions {
  /** Count, and change nothing. */
  dryRun?: boolean;
  onProgress?: (progress: Progress & Outcome) => void;
  /** Ends the work early. What has been changed stays changed, and is counted in the outcome. */
  signal?: AbortSignal;
}

const count = is.integer(1, MAX_JOBS);
const PAGE_RULES: is.Rules<PageOptions> = { offset: is.integer(0, 1e12), count, reverse: is.boolean };
const SEARCH_RULES: is.Rules<SearchOptions> = { count, cursor: is.text, budgetMs: is.integer(0) };
const CHANGE_RULES: is.Rules<ChangeOptions> = { dryRun: is.boolean, onProgress: is.callback, signal: is.anyObject };
const SELECTION_RULES = { in: is.required(is.text), filter: is.anyObject };

/** The jobs that wait in queues, in the three sets and in holds. */
export class Jobs {
  /** @internal */
  constructor(private readonly pillion: Pillion) {}

  /** How many jobs are there. */
  async size(scope: Scope): Promise<number> {
    return (await survey(this.pillion, scope)).size;
  }

  /** One page, from the next job to leave. */
  async list(place: Place, options: PageOptions = {}): Promise<{ jobs: JobSummary[]; total: number }> {
    is.check('jobs.list', options, PAGE_RULES);
    const { offset = 0, count = PAGE, reverse } = options;
    const store = storeOf(place);
    const total = await this.size(place);
    const jobs: JobSummary[] = [];
    for (let isAtEnd = total === 0; !isAtEnd && jobs.length < count;) {
      const request = { from: offset + jobs.length, count: count - jobs.length, reverse };
      const run = await readRun(this.pillion, store, request);
      jobs.push(...run.rows.map((row) => this.summarize(new WaitingEntry(row))));
      isAtEnd = run.isAtEnd;
    }
    return { jobs, total };
  }

  /** One stretch of a search. Call it again with the cursor until there is none. */
  async search(scope: Scope, filter: JobFilter = {}, options: SearchOptions = {}): Promise<SearchResult> {
    is.check('jobs.search', options, SEARCH_RULES);
    const { count = PAGE, cursor, budgetMs = 500 } = options;
    const began = performance.now();
    const walk = await Walk.start(this.pillion, scope, this.matcher(filter), cursor);
    // Listing thousands of holds can take the whole budget, and each call would then get only one place further.
    const deadline = began + Math.max(budgetMs, budgetMs && 2 * (performance.now() - began));
    const jobs: JobSummary[] = [];
    while (!walk.isDone && jobs.length < count) {
      await walk.step(count - jobs.length, (matches) => void jobs.push(...matches.map((job) => this.summarize(job))));
      if (performance.now() >= deadline) break;
    }
    return { jobs, cursor: walk.cursor, examined: walk.examined, total: walk.total };
  }

  /** The first waiting job with this jid, however long the search takes. */
  async find(jid: string, onProgress?: (progress: Progress) => void): Promise<JobDetail | undefined> {
    is.check('jobs.find', { jid }, { jid: is.required(is.text) });
    const walk = await Walk.start(this.pillion, 'all', this.matcher({ jid }));
    let found: WaitingEntry | undefined;
    while (!walk.isDone && !found) {
      await walk.step(BATCH, (matches) => void ([found] = matches));
      onProgress?.({ examined: walk.examined, total: walk.total });
    }
    return found && detailOf(found, this.maxArgumentBytes);
  }

  /** Nothing if the entry has left its place. */
  async get(handle: string): Promise<JobDetail | undefined> {
    const found = await this.resolve(handle);
    return found && detailOf(found.entry, this.maxArgumentBytes);
  }

  /** Enqueues jobs from `retry` or `dead`. The attempt spends none of their retries. */
  retry(selection: Selection, options?: ChangeOptions): Promise<Outcome> {
    return this.change(selection, retryJob, options, isCreatedOrBackSince);
  }

  /** Enqueues jobs from `scheduled` or `retry` as if they had come due. */
  runNow(selection: Selection, options?: ChangeOptions): Promise<Outcome> {
    return this.change(selection, runJob, options, isCreatedOrBackSince);
  }

  /** Sends jobs to `dead`. */
  kill(selection: Selection, options?: ChangeOptions): Promise<Outcome> {
    return this.change(selection, killJob, options, isCreatedSince);
  }

  delete(selection: Selection, options?: ChangeOptions): Promise<Outcome> {
    return this.change(selection, deleteJob, options, isCreatedSince);
  }

  /** Queued jobs go to the back of `queue`, in order. Others wait where they are, now bound for it. */
  async move(selection: Selection, queue: string, options?: ChangeOptions): Promise<Outcome> {
    is.check('jobs.move', { queue }, { queue: is.required(is.text) });
    return this.change(selection, moveJobTo(queue, this.maxArgumentBytes), options);
  }

  private async change(selection: Selection, action: Action, options: ChangeOptions = {}, isNewcomer?: IsNewcomer) {
    is.check('The options', options, CHANGE_RULES);
    const { dryRun, onProgress, signal } = options;
    const changer = new Changer(this.pillion, action, dryRun);

    if (typeof selection === 'string' || Array.isArray(selection)) {
      const handles = [...new Set<string>([selection].flat())];
      for (const handle of handles) decodeToken(handle, 'handle');
      for (const [index, handle] of handles.entries()) {
        if (signal?.aborted) break;
        const found = await this.resolve(handle);
        if (found) await changer.apply([found.entry], found.now);
        else changer.outcome.gone++;
        onProgress?.({ examined: index + 1, total: handles.length, ...changer.outcome });
      }
      return changer.outcome;
    }

    is.check('The selection', selection, SELECTION_RULES);
    const { in: scope, filter = {} } = selection as Extract<Selection, { in: Scope }>;
    const walk = await Walk.start(this.pillion, scope, this.matcher(filter));
    let startedAt: number | undefined;
    const apply = (entries: WaitingEntry[], now: number) => {
      const wanted = entries.filter((entry) => startedAt === undefined || !isNewcomer?.(entry, startedAt, now));
      startedAt ??= now;
      return changer.apply(wanted, now);
    };
    while (!walk.isDone && !signal?.aborted) {
      await walk.step(BATCH, apply);
      onProgress?.({ examined: walk.examined, total: walk.total, ...changer.outcome });
    }
    return changer.outcome;
  }

  private async resolve(handle: string): Promise<{ entry: WaitingEntry; now: number } | undefined> {
    const { place, mark } = decodeToken(handle, 'handle');
    const run = await readMarked(this.pillion, storeOf(place), mark!);
    return run && { entry: new WaitingEntry(run.rows[0]!), now: run.now };
  }

  private get maxArgumentBytes(): number {
    return this.pillion.settings.current.maxArgumentBytes;
  }

  private matcher(filter: JobFilter): Matcher {
    return new Matcher(filter, this.maxArgumentBytes);
  }

  private summarize(entry: WaitingEntry): JobSummary {
    return summaryOf(entry, this.maxArgumentBytes);
  }
}
