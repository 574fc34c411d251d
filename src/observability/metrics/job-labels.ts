import { UNKNOWN_WORKER, type WorkerDefinition } from '../../worker/definition';
import { registry } from '../../worker/registry';
import { OTHER } from './family';
import type { Labels } from './series';

export const JOB_LABELS = ['worker', 'queue', 'urgency', 'feature_category'] as const;
export type JobLabels = Labels<(typeof JOB_LABELS)[number]>;

/** A running job or an outgoing one. */
export interface LabelledJob {
  readonly worker: WorkerDefinition;
  readonly queue: string;
}

// Beyond each worker's first. Their names may come from data, as in one queue for each customer.
const MAX_OTHER_QUEUES = 200;

/** Gives jobs their labels, from a bounded set whatever their classes and queues are called. */
export class JobLabeller {
  private readonly otherQueues = new Set<string>();

  /** Gives a function that calls `create` once for each worker and queue, and is a lookup or two from then on. */
  cache<T>(create: (labels: JobLabels, worker: WorkerDefinition) => T): (job: LabelledJob) => T {
    const byWorker = new WeakMap<WorkerDefinition, Map<string, T>>();
    const find = (worker: WorkerDefinition, queue: string): T =>
      byWorker.getOrInsert(worker, new Map()).getOrInsertComputed(queue, () => create(labelsOf(worker, queue), worker));
    const lookUp = (worker: WorkerDefinition, queue: string): T => {
      const cached = byWorker.get(worker)?.get(queue);
      if (cached !== undefined) return cached;
      const declared = registry.find(worker.name) ? worker : UNKNOWN_WORKER;
      const queues = byWorker.get(declared);
      return find(declared, !queues || queues.has(queue) ? queue : this.bounded(queue));
    };
    let last: { worker: WorkerDefinition; queue: string; value: T } | undefined;
    return ({ worker, queue }) => {
      if (last?.worker !== worker || last.queue !== queue) last = { worker, queue, value: lookUp(worker, queue) };
      return last.value;
    };
  }

  private bounded(queue: string): string {
    if (this.otherQueues.size < MAX_OTHER_QUEUES) this.otherQueues.add(queue);
    return this.otherQueues.has(queue) ? queue : OTHER;
  }
}

function labelsOf({ name, options }: WorkerDefinition, queue: string): JobLabels {
  return { worker: name, queue, urgency: options.urgency ?? '', feature_category: options.featureCategory ?? '' };
}
