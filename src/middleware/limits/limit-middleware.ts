import type { CounterSeries } from '../../observability/metrics/series';
import type { Pillion } from '../../pillion';
import type { LuaModule } from '../../redis/script';
import type { Fate } from '../../server/fate';
import type { Job } from '../../server/job';
import type { Server } from '../../server/server';
import { UNKNOWN_WORKER, type WorkerDefinition } from '../../worker/definition';
import { listHolds } from '../holds/held-jobs';
import { parseLimitName } from '../holds/hold';
import type { Next, ServerMiddleware } from '../middleware';
import { Gate } from './gate';
import type { Limit, Policy } from './limit';
import { startResumeWorker } from './resume-worker';
import { endWait, forfeit, ticketOf } from './ticket';

/** What the concurrency limit and the rate limit have in common: all but how they count. */
export abstract class LimitMiddleware<L extends Limit> implements ServerMiddleware {
  abstract readonly name: string;
  readonly lua: readonly LuaModule[];
  private readonly gates = new WeakMap<WorkerDefinition, Gate<L> | undefined>();
  private readonly holdsOf: (job: Job) => CounterSeries;

  constructor(
    protected readonly pillion: Pillion,
    private readonly policy: Policy,
  ) {
    this.lua = policy.undo ? [policy.module] : [];
    const holds = pillion.metrics.counter({
      name: `sidekiq_${policy.kind}_deferred_jobs_total`,
      help: 'Times that the limit held a job',
      labels: ['worker'],
    });
    this.holdsOf = pillion.metrics.perJob((labels) => holds.series(labels));
  }

  protected abstract createLimit(worker: WorkerDefinition): L | undefined;

  appliesTo(worker: WorkerDefinition): boolean {
    // A job that another process released may be of a class that this one does not know.
    return worker === UNKNOWN_WORKER || this.gateOf(worker) !== undefined;
  }

  call(job: Job, next: Next): unknown {
    return this.gateOf(job.worker)!.pass(job, next);
  }

  performing(job: Job): void {
    this.gateOf(job.worker)?.arrivals.remove(job);
  }

  settled(job: Job, fate: Fate): void {
    this.gateOf(job.worker)?.arrivals.remove(job);
    if (fate.kind === 'held' && fate.status === this.policy.kind) this.holdsOf(job).inc();
    const ticket = ticketOf(job);
    if (ticket?.kind !== this.policy.kind || fate.kind === 'returned' || fate.kind === 'reclaimed') return;
    if (!job.performed) forfeit(job, ticket, { toNextJob: true });
    // It keeps its rank until it has had its turn.
    if (job.performed || 'error' in fate) endWait(job);
  }

  start(server: Server): void {
    const limits = this.limitsOf(server);
    startResumeWorker(server, this.policy, limits);
    if (limits.size === 0) return;
    this.gaugeByWorker(server, 'queue_jobs', 'Jobs that the limit is holding', true, async () => {
      const held = new Map<string, number>();
      for (const { name, size } of await listHolds(server, [this.policy.kind])) {
        const { worker } = parseLimitName(name);
        held.set(worker, (held.get(worker) ?? 0) + size);
      }
      return (worker) => held.get(worker.name) ?? 0;
    });
  }

  protected limitsOf(server: Server): Map<WorkerDefinition, L> {
    const gates = [...server.workers.values()].map((worker) => [worker, this.gateOf(worker)] as const);
    return new Map(gates.flatMap(([worker, gate]) => (gate ? [[worker, gate.limit]] : [])));
  }

  /** Declares a gauge with one value for each worker that has this kind of limit. */
  protected gaugeByWorker(
    server: Server,
    suffix: string,
    help: string,
    shared: boolean,
    reader: () => Promise<(worker: WorkerDefinition, limit: L) => number>,
  ): void {
    const collect = async () => {
      const read = await reader();
      return [...this.limitsOf(server)].map(([worker, limit]) => {
        const labels = { worker: worker.name, feature_category: worker.options.featureCategory ?? '' };
        return [labels, read(worker, limit)] as const;
      });
    };
    const name = `sidekiq_${this.policy.kind}_${suffix}`;
    this.pillion.metrics.gauge({ name, help, labels: ['worker', 'feature_category'], shared, collect });
  }

  private gateOf(worker: WorkerDefinition): Gate<L> | undefined {
    let gate = this.gates.get(worker);
    if (!gate) {
      const limit = this.createLimit(worker);
      this.gates.set(worker, (gate = limit && new Gate(this.policy, worker.name, limit)));
    }
    return gate;
  }
}
