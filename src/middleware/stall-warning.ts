import type { Job } from '../server/job';
import type { Server } from '../server/server';
import type { WorkerDefinition } from '../worker/definition';
import { runOutsideScope } from '../worker/scope';
import type { ServerMiddleware } from './middleware';

const TURN_MS = 100;
const STALL_MS = 1000;
const ISOLATED_QUEUE = 'cpu_bound';

/** Names a `cpu_bound` worker that keeps other workers' jobs waiting. Its timer runs only while such a job does. */
export class StallWarning implements ServerMiddleware {
  readonly name = 'StallWarning';
  /** Set if it also serves workers that are not `cpu_bound`. */
  private sharedServer: Server | undefined;
  private otherQueues: string[] = [];
  /** When each job's `perform` was called. */
  private readonly running = new Map<Job, number>();
  /** For how long each worker's jobs have run since the event loop last turned. */
  private readonly busyMs = new Map<WorkerDefinition, number>();
  private readonly named = new Set<WorkerDefinition>();
  private timer: NodeJS.Timeout | undefined;
  private lastTurn = 0;

  appliesTo(worker: WorkerDefinition): boolean {
    return worker.options.workerResources === 'cpu_bound';
  }

  start(server: Server): void {
    const others = server.routes.filter(
      ({ worker, queue }) => !this.appliesTo(worker) && server.queues.includes(queue),
    );
    this.otherQueues = [...new Set(others.map(({ queue }) => queue))];
    this.sharedServer = others.length > 0 ? server : undefined;
  }

  performing(job: Job): void {
    if (!this.sharedServer || this.named.has(job.worker)) return;
    this.running.set(job, performance.now());
    if (this.timer) return;
    this.lastTurn = performance.now();
    this.timer = runOutsideScope(() => setInterval(() => this.turn(), TURN_MS).unref());
  }

  settled(job: Job): void {
    this.charge(job);
    this.running.delete(job);
  }

  private charge(job: Job): void {
    const startedAt = this.running.get(job);
    if (startedAt === undefined) return;
    const ms = performance.now() - Math.max(startedAt, this.lastTurn);
    this.busyMs.set(job.worker, (this.busyMs.get(job.worker) ?? 0) + ms);
  }

  private turn(): void {
    for (const job of this.running.keys()) this.charge(job);
    const stallMs = performance.now() - this.lastTurn;
    for (const [worker, ms] of this.busyMs) if (Math.min(ms, stallMs) >= STALL_MS) this.warn(worker, stallMs);
    this.busyMs.clear();
    this.lastTurn = performance.now();
    if (this.running.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private warn(worker: WorkerDefinition, stallMs: number): void {
    if (this.named.has(worker)) return;
    this.named.add(worker);
    const stall_s = Math.round(stallMs / 100) / 10;
    this.sharedServer?.pillion.logger.warn(
      { class: worker.name, stall_s },
      `The event loop stalled for ${stall_s} s while the cpu_bound worker ${worker.name} ran, and other workers share ` +
        `this process. Make ['worker_resources=cpu_bound', '${ISOLATED_QUEUE}'] the first routing rule, and give that ` +
        `queue its own process: pillion cluster ${ISOLATED_QUEUE} ${this.otherQueues.join(',')}`,
    );
  }
}
