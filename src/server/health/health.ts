import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { type Answer, cannotListen, type ListenAddress } from '../../observability/endpoints';
import type { Pillion } from '../../pillion';
import type { Exchange } from '../fetching/exchange';
import { TURN_MS } from '../liveness/pulse';
import { type EndpointsData, type FromBeatThread, type FromMainThread, UNANSWERED_MS } from './protocol';

export interface HealthOwner {
  readonly pillion: Pillion;
  readonly servesEndpoints: boolean;
  exchange(): Exchange | undefined;
  onError(error: unknown): void;
}

const PHASE_PROBLEMS = { starting: 'The process is starting', running: undefined, quiet: 'The process is quiet' };

/** Judges whether this process can take jobs, and supplies the beat thread, which serves the endpoints. */
export class Health {
  /** Where the endpoints are served, if they are. A port of 0 is replaced by the one that the system chose. */
  readonly address: ListenAddress | undefined;
  private phase: keyof typeof PHASE_PROBLEMS = 'starting';
  private unanswered = { sequence: 0, turns: 0 };
  private channel: MessagePort | undefined;
  private told: string | undefined;
  private isListening = false;
  private readonly firstListen = Promise.withResolvers<void>();

  constructor(private readonly owner: HealthOwner) {
    const { metricsHost: host, metricsPort: port } = owner.pillion.settings.current;
    this.address = port === undefined || !owner.servesEndpoints ? undefined : { host, port };
  }

  /** Why the process is not ready, as far as the main thread can tell. */
  get problem(): string | undefined {
    if (this.phase !== 'running') return PHASE_PROBLEMS[this.phase];
    const exchange = this.owner.exchange();
    if (!exchange?.holdsLease) return 'The process has no valid lease';
    const isSilent = this.unanswered.turns * TURN_MS >= UNANSWERED_MS;
    return isSilent || exchange.isFailing ? 'Fetching does not work' : undefined;
  }

  /** Resolves once the port is open. */
  get listening(): Promise<void> {
    return this.firstListen.promise;
  }

  enter(phase: 'running' | 'quiet'): void {
    if (this.phase !== 'quiet') this.phase = phase;
    this.publish();
  }

  /** Counts turns and not time, since a reply that waits for a blocked event loop is not Redis's fault. */
  onTurn(): void {
    const sequence = this.owner.exchange()?.awaitedSequence ?? 0;
    const isSame = sequence !== 0 && sequence === this.unanswered.sequence;
    this.unanswered = { sequence, turns: isSame ? this.unanswered.turns + 1 : 0 };
    if (this.problem !== this.told) this.publish();
  }

  /** What a new beat thread needs to serve the endpoints. */
  forThread(): EndpointsData | undefined {
    const { address } = this;
    if (!address) return undefined;
    const { port1, port2 } = new MessageChannel();
    this.channel = port1.on('message', (message: FromBeatThread) => this.handle(message, address));
    port1.unref();
    this.publish();
    return { address, maxStallMs: this.owner.pillion.settings.current.maxStall * 1000, channel: port2 };
  }

  private handle(message: FromBeatThread, address: ListenAddress): void {
    if (message.kind === 'scrape') {
      void this.scrape().then((answer) => this.tell({ kind: 'metrics', answer }));
    } else if (message.kind === 'listening') {
      address.port = message.port;
      this.isListening = true;
      this.owner.pillion.logger.info({ ...address }, 'Serving /metrics, /liveness and /readiness');
      this.firstListen.resolve();
    } else {
      const error = cannotListen(address, message.reason);
      if (this.isListening) this.owner.onError(error);
      else this.firstListen.reject(error);
    }
  }

  private async scrape(): Promise<Answer> {
    try {
      const { registry } = this.owner.pillion.metrics;
      return { status: 200, body: await registry.metrics(), contentType: registry.contentType };
    } catch (error) {
      this.owner.onError(error);
      return { status: 500, body: 'A metric could not be collected. The log has the error\n' };
    }
  }

  private publish(): void {
    this.tell({ kind: 'readiness', problem: (this.told = this.problem) });
  }

  private tell(message: FromMainThread): void {
    this.channel?.postMessage(message);
  }
}
