import { JOB_LABELS } from '../../observability/metrics/job-labels';
import type { CounterSeries } from '../../observability/metrics/series';
import type { Pillion } from '../../pillion';
import type { Fate } from '../../server/fate';
import type { Job } from '../../server/job';
import type { WorkerDefinition } from '../../worker/definition';
import type { Next, ServerMiddleware } from '../middleware';
import { readsReplicas } from './options';
import { Replicas } from './replicas';
import { DEDUP_WAL_LOCATIONS, locationIn, WAL_LOCATIONS } from './wal-locations';

/** GitLab's names for where a job reads. `retry` is the deferral. */
type Strategy = 'primary' | 'primary_no_wal' | 'replica' | 'replica_retried' | 'retry';

/** The payload field that marks a job which has had its one deferral. */
const AWAITED_REPLICA = 'pillion_awaited_replica';
const DEFERRAL_SECONDS = 1;

/** Gives each job a database server that has seen the writes made before it was enqueued. */
export class DataConsistencyServer implements ServerMiddleware {
  readonly name = 'DataConsistency';
  private known: Replicas | undefined;
  private readonly countsOf: (job: Job) => (strategy: Strategy) => CounterSeries;

  constructor(private readonly pillion: Pillion) {
    const counts = pillion.metrics.counter({
      name: 'sidekiq_load_balancing_count',
      help: 'Jobs by the database server that they were given',
      labels: [...JOB_LABELS, 'data_consistency', 'load_balancing_strategy'],
    });
    this.countsOf = pillion.metrics.perJob((labels, { options }) => {
      const series: Partial<Record<Strategy, CounterSeries>> = {};
      const shared = { ...labels, data_consistency: options.dataConsistency ?? 'always' };
      return (strategy: Strategy) =>
        (series[strategy] ??= counts.series({ ...shared, load_balancing_strategy: strategy }));
    });
  }

  appliesTo(worker: WorkerDefinition): boolean {
    return worker.options.dataConsistency !== undefined && this.pillion.database.isConfigured;
  }

  call(job: Job, next: Next): unknown {
    if (readsReplicas(job.worker) && this.pillion.database.replicas.length > 0) return this.balance(job, next);
    note(job, 'primary');
    return next();
  }

  settled(job: Job, fate: Fate): void {
    const strategy = job.logFields?.load_balancing_strategy as Strategy | undefined;
    if (strategy && (job.performed || fate.kind === 'deferred')) this.countsOf(job)(strategy).inc();
  }

  private async balance(job: Job, next: Next): Promise<void> {
    // The admission brings the locations of the duplicates that were dropped in this job's favour.
    if (!(await job.admit())) return;
    const strategy = await this.chooseServer(job);
    note(job, strategy);
    if (strategy !== 'retry') return next();
    job.keep({ [AWAITED_REPLICA]: true });
    job.defer(DEFERRAL_SECONDS, 'data_consistency');
  }

  private async chooseServer(job: Job): Promise<Strategy> {
    const { payload, worker } = job;
    const location = locationIn(payload[DEDUP_WAL_LOCATIONS] ?? payload[WAL_LOCATIONS]);
    if (!location) return 'primary_no_wal';
    const found = await this.replicas.caughtUpTo(location);
    const hasWaited = payload[AWAITED_REPLICA] === true;
    if (found === 'unavailable') return 'primary';
    if (found === 'behind') return worker.options.dataConsistency === 'delayed' && !hasWaited ? 'retry' : 'primary';
    this.pillion.database.assign(job, found);
    return hasWaited ? 'replica_retried' : 'replica';
  }

  private get replicas(): Replicas {
    const servers = this.pillion.database.replicas;
    if (this.known?.servers !== servers) {
      this.known = new Replicas(servers, (problem) => this.pillion.logger.warn(`A replica is left out. ${problem}`));
    }
    return this.known;
  }
}

function note(job: Job, strategy: Strategy): void {
  job.addLogFields({ worker_data_consistency: job.worker.options.dataConsistency, load_balancing_strategy: strategy });
}
