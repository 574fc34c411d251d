import { GATE_TTL_MS, type Gate, type GateKeeper } from '../../organizations/gate';
import type { OrganizationSource } from '../../organizations/source';
import type { Server } from '../../server/server';
import type { Loop, LoopTask } from '../../support/loop';
import { finishesWithin, ignore } from '../../support/promises';
import { organizationIdOf } from '../../worker/context';
import { holdKeys } from '../holds/hold';
import { maintenanceKeys } from './keys';
import { QueueManager } from './queue-manager';
import { Responder } from './responder';
import { ResumeWorker } from './resume-worker';
import { UnattributedRecorder } from './unattributed';

const MINUTE_MS = 60_000;
const RETRY_MS = 1000;
const REST_MS = 50;
const PARTING_MS = 1000;

/** The background work of a process that enforces maintenance. */
export class Duties implements GateKeeper {
  private readonly gate: Gate;
  private readonly resumeWorker: ResumeWorker;
  private readonly responder: Responder;
  private readonly recorder: UnattributedRecorder;
  private readonly loops: Loop[] = [];
  private readonly reloading: Loop;
  private readonly listening: Loop;
  private readonly catchingUp: Loop;
  private readonly recording: Loop;
  private stopListening: (() => void) | undefined;
  private hasEnded = false;

  constructor(
    private readonly server: Server,
    readonly source: OrganizationSource,
    private readonly unattributed: Set<string>,
  ) {
    const { pillion } = server;
    this.gate = pillion.organizations.gate;
    // Nobody waits for a process that has no lease, so whatever it read before may have missed a roll call.
    this.gate.expire();
    server.onLease(() => this.gate.expire());
    this.reloading = this.every(GATE_TTL_MS, () => this.reloadGate());
    this.gate.keepers.add(this);
    this.listening = this.every(MINUTE_MS, () => this.listen());

    const queueManager = new QueueManager(pillion, server.redis);
    const worker = new ResumeWorker(pillion.organizations, queueManager, (error) => server.reportTrouble(error));
    const draining = this.every(MINUTE_MS, () => worker.drain(), 0);
    this.resumeWorker = worker;
    this.every(MINUTE_MS, () => worker.perform().then(() => draining.wake()));
    this.catchingUp = this.every(MINUTE_MS, () => worker.catchUp().then(() => draining.wake()));
    // A job whose row was read just before the end of maintenance can reach the buffer after it was drained.
    server.watch(holdKeys.index('maintenance'), () => this.catchingUp.wake());

    this.responder = new Responder(server);
    const responding = this.every(MINUTE_MS, () => this.responder.respond());
    server.watch(maintenanceKeys.rollCalls, () => responding.wake());

    this.recorder = new UnattributedRecorder(server.redis, this.gate, unattributed);
    this.recording = this.every(RETRY_MS, () => this.record());
  }

  needsReload(): void {
    this.reloading.wake();
  }

  changed(): void {
    this.recording.wake();
    this.catchingUp.wake();
  }

  async end(): Promise<void> {
    this.hasEnded = true;
    this.gate.keepers.delete(this);
    this.stopListening?.();
    for (const loop of this.loops) void loop.stop();
    if (!this.server.redis.isOpen) return;
    const parting = [this.responder.signOff(), this.resumeWorker.stop(), this.recorder.record()];
    await finishesWithin(PARTING_MS, Promise.all(parting).catch(ignore));
  }

  private every(intervalMs: number, task: LoopTask, restMs = REST_MS): Loop {
    const loop = this.server.every(intervalMs, task, { restMs });
    this.loops.push(loop);
    return loop;
  }

  private record(): Promise<void> {
    // The middleware notes jobs as they start, and a long one may have started before the maintenance did.
    for (const job of this.gate.ids.size > 0 ? this.server.runningJobs : []) {
      if (job.performed && organizationIdOf(job) === undefined) this.unattributed.add(job.worker.name);
    }
    return this.recorder.record();
  }

  private async reloadGate(): Promise<number> {
    const { gate } = this;
    try {
      if (!gate.isFresh || gate.failure !== undefined) await gate.load();
      return Math.max(gate.remainingMs, 0);
    } catch (error) {
      this.server.reportTrouble(error);
      return RETRY_MS;
    }
  }

  private async listen(): Promise<number | void> {
    if (this.stopListening || !this.source.listen) return;
    const onEnd = () => {
      this.stopListening = undefined;
      this.listening.wake();
    };
    try {
      this.stopListening = await this.source.listen(() => this.gate.expire(), onEnd);
    } catch (error) {
      this.server.reportTrouble(error);
      return RETRY_MS;
    }
    if (this.hasEnded) this.stopListening();
    // Whatever changed while nobody listened.
    else this.gate.expire();
  }
}
