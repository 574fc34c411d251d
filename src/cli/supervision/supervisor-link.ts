import type { Snapshot } from '../../observability/metrics/family';
import type { Server } from '../../server/server';
import { ignore } from '../../support/promises';
import type { ServerObserver } from '../serve';
import { type FromChild, type FromSupervisor, STATUS_INTERVAL_MS } from './messages';

/** A child's end of the line to its supervisor. Make it once the signals are trapped. */
export class SupervisorLink implements ServerObserver {
  private server: Server | undefined;

  constructor(readonly servesEndpoints: boolean) {
    process.on('message', (message: FromSupervisor) => this.obey(message));
    // The system closes the line however the supervisor ends, also by KILL.
    if (process.connected) process.once('disconnect', stop);
    else stop();
    process.channel?.unref();
    // A HUP to the whole process group is for the supervisor to act on.
    process.on('SIGHUP', ignore);
  }

  created(server: Server): void {
    this.server = server;
    server.onLease((lease) => void tell({ kind: 'lease', lease, address: server.address }));
  }

  started(server: Server): void {
    const tellStatus = () =>
      tell({ kind: 'status', rssBytes: process.memoryUsage.rss(), problem: server.readinessProblem });
    void tell({ kind: 'started', timeoutSeconds: server.pillion.settings.current.timeout });
    // The first job may block the event loop before any timer fires.
    void tellStatus();
    server.every(STATUS_INTERVAL_MS, tellStatus);
  }

  /** Hands over what was counted since the last scrape. */
  async signOff(): Promise<void> {
    if (!this.servesEndpoints && this.server?.pillion.settings.current.metricsPort !== undefined) {
      await this.tellMetrics();
    }
  }

  private obey(message: FromSupervisor): void {
    if (message.kind === 'signal') process.kill(process.pid, message.signal);
    else if (message.kind === 'recover') this.server?.recoverDeadPeers();
    else void this.tellMetrics();
  }

  private async tellMetrics(): Promise<void> {
    const pillion = this.server?.pillion;
    try {
      // From the registry, which also has the metrics that the application added to it.
      const snapshots = (await pillion?.metrics.registry.getMetricsAsJSON()) ?? [];
      await tell({ kind: 'metrics', snapshots: snapshots as unknown as Snapshot[] });
    } catch (error) {
      await pillion?.reportError(error);
    }
  }
}

function stop(): void {
  process.kill(process.pid, 'SIGTERM');
}

/** It never rejects: if the supervisor is gone, this process is already stopping. */
function tell(message: FromChild): Promise<void> {
  return new Promise((resolve) => process.send!(message, undefined, undefined, () => resolve()));
}
