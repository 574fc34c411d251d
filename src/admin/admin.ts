import { defaultInstance } from '../default-instance';
import { countHeld } from '../middleware/holds/held-jobs';
import type { Maintenance } from '../middleware/organization-maintenance-mode/maintenance';
import type { Pillion } from '../pillion';
import { keys } from '../protocol/keys';
import * as is from '../settings/rules';
import { readActivity } from './activity';
import { MAX_DAYS, MAX_HOLDS } from './bounds';
import { Cron } from './cron';
import { diagnose } from './doctor/diagnose';
import type { Finding } from './doctor/finding';
import { numberFrom } from './foreign';
import { describeHolds, type HoldSummary } from './holds';
import { Jobs } from './jobs/jobs';
import { sum } from './jobs/place';
import { Processes } from './processes';
import { Queues } from './queues';
import { listWorkers, type WorkerSummary } from './workers';

const DAY_MS = 86_400_000;

/** Totals over the whole Redis, Ruby's jobs included. */
export interface Stats {
  /** Since the beginning. It includes the failed. */
  processed: number;
  failed: number;
  enqueued: number;
  scheduled: number;
  retry: number;
  dead: number;
  held: number;
  /** Present if `maxHolds` cut the count short: at least `held` jobs are held. */
  isHeldPartial?: true;
  processes: number;
  busy: number;
  concurrency: number;
  /** The longest of the queues' latencies, in seconds. */
  latency: number;
}

/** The jobs that ended in one stretch of the history. */
export interface Period {
  /** Its start, in epoch milliseconds. */
  at: number;
  processed: number;
  failed: number;
}

/** Reads and operates everything in one instance's Redis, Ruby's jobs and processes too. */
export class Admin {
  /** The jobs that wait in queues, in `scheduled`, `retry` and `dead`, and in holds. */
  readonly jobs: Jobs;
  /** The live processes, Ruby's too. */
  readonly processes: Processes;
  readonly queues: Queues;
  readonly cron: Cron;
  /** `list` and `status`, and the transitions. They need the `database` and `organizations` options. */
  readonly organizations: Maintenance;

  constructor(readonly pillion: Pillion = defaultInstance()) {
    this.jobs = new Jobs(pillion);
    this.processes = new Processes(pillion);
    this.queues = new Queues(pillion, this.processes);
    this.cron = new Cron(pillion);
    this.organizations = pillion.maintenance;
  }

  /** Counting held jobs reads every hold, or about `maxHolds` of each kind. */
  async stats(options: { maxHolds?: number } = {}): Promise<Stats> {
    is.check('stats', options, { maxHolds: is.integer(1) });
    const { jobs } = this;
    const [[processed, failed], queues, processes, scheduled, retry, dead, held] = await Promise.all([
      this.pillion.redis.run((redis) => redis.mget(keys.total('processed'), keys.total('failed'))),
      this.queues.list(),
      this.processes.list(),
      jobs.size('scheduled'),
      jobs.size('retry'),
      jobs.size('dead'),
      countHeld(this.pillion, options.maxHolds),
    ]);
    return {
      processed: numberFrom(processed),
      failed: numberFrom(failed),
      enqueued: sum(queues.map(({ size }) => size)),
      scheduled,
      retry,
      dead,
      held: held.jobs,
      ...(!held.isExact && { isHeldPartial: true }),
      processes: processes.length,
      busy: sum(processes.map(({ busy }) => busy)),
      concurrency: sum(processes.map(({ concurrency }) => concurrency)),
      latency: queues.reduce((longest, { latency }) => Math.max(longest, latency), 0),
    };
  }

  /** Counts by UTC day, oldest first and ending with today. */
  async history(days = 30): Promise<Period[]> {
    is.check('history', { days }, { days: is.integer(1, MAX_DAYS) });
    const today = Math.floor(Date.now() / DAY_MS);
    const starts = Array.from({ length: days }, (_, index) => new Date((today - days + 1 + index) * DAY_MS));
    const names = starts.flatMap((day) => [keys.daily('processed', day), keys.daily('failed', day)]);
    const counts = (await this.pillion.redis.run((redis) => redis.mget(names))).map(numberFrom);
    return starts.map((day, index) => ({ at: +day, processed: counts[index * 2]!, failed: counts[index * 2 + 1]! }));
  }

  /** Counts by minute, of all workers or of one, oldest first and ending with the minute under way. */
  async throughput(minutes = 60, worker?: string): Promise<Period[]> {
    return (await readActivity(this.pillion, minutes)).map(({ at, classes }) => {
      const counts = worker === undefined ? [...classes.values()] : [classes.get(worker) ?? []].flat();
      const total = (count: 'processed' | 'failed') => sum(counts.map((each) => each[count]));
      return { at, processed: total('processed'), failed: total('failed') };
    });
  }

  /** The live processes' workers and every other class that ran, with their figures for the last `minutes`. */
  workers(minutes = 60): Promise<WorkerSummary[]> {
    return listWorkers(this.pillion, minutes);
  }

  /** What `pillion doctor` reports. */
  diagnose(): Promise<Finding[]> {
    return diagnose(this.pillion, this.processes, this.queues);
  }

  /** The `count` largest holds, and how many there are. */
  async holds(count = 100): Promise<{ holds: HoldSummary[]; total: number }> {
    is.check('holds', { count }, { count: is.integer(1, MAX_HOLDS) });
    return describeHolds(this.pillion, this.jobs, count);
  }
}
