import type { Pillion } from '../../pillion';
import type { Server } from '../../server/server';
import type { WorkerDefinition } from '../../worker/definition';
import { LimitMiddleware } from '../limits/limit-middleware';
import { Cap } from './cap';
import slotsLua from './slots.lua';
import { adaptCap } from './throttle';

/** Caps how many of a worker's jobs run at once. A slot belongs to a claim, and is given back when that ends. */
export class ConcurrencyLimitServer extends LimitMiddleware<Cap> {
  readonly name = 'ConcurrencyLimit';
  private server: Server | undefined;

  constructor(pillion: Pillion) {
    super(pillion, { kind: 'concurrency_limit', module: slotsLua, undo: 'give_back' });
  }

  override start(server: Server): void {
    this.server = server;
    super.start(server);
    const caps = [...this.limitsOf(server).values()];
    if (caps.length === 0) return;
    const readCaps = (field: 'declared' | 'current') => async () => {
      await Promise.all(caps.map(async (cap) => cap.terms()));
      return (_worker: WorkerDefinition, cap: Cap) => cap[field];
    };
    this.gaugeByWorker(server, 'max_concurrent_jobs', 'The declared cap', true, readCaps('declared'));
    this.gaugeByWorker(server, 'current_limit', 'The cap after adapting to strain', true, readCaps('current'));
    this.gaugeByWorker(server, 'current_concurrent_jobs', 'Jobs running under the cap', false, async () => {
      const running = server.runningJobs.filter((job) => job.performed);
      return (worker) => running.filter((job) => job.worker === worker).length;
    });
  }

  protected createLimit(worker: WorkerDefinition): Cap | undefined {
    const declared = worker.options.concurrencyLimit;
    const options = declared && typeof declared === 'object' ? declared : { limit: declared ?? null };
    if (!options.limit) return undefined;
    return new Cap(worker.name, options, {
      // The test kit runs jobs with no server and no Redis.
      adapt: async (cap, isStrained) =>
        this.server ? adaptCap(this.pillion, worker, options.adaptive!, { declared: cap, isStrained }) : cap,
      onError: (error) => (this.server ? this.server.reportTrouble(error) : void this.pillion.reportError(error)),
    });
  }
}
