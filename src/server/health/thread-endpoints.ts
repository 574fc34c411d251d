import type { AddressInfo } from 'node:net';
import { describeError } from '../../errors';
import { type Answer, serveEndpoints, stallProblem } from '../../observability/endpoints';
import { finishesWithin } from '../../support/promises';
import type { Pulse } from '../liveness/pulse';
import type { EndpointsData, FromBeatThread, FromMainThread } from './protocol';

const SCRAPE_MS = 8000;

/** The beat thread's side of the endpoints. The probes need nothing of the main thread at the time they are asked. */
export function serveFromThread(
  { address, maxStallMs, channel }: EndpointsData,
  pulse: Pulse,
  redisAnswers: () => boolean,
): void {
  const tell = (message: FromBeatThread) => channel.postMessage(message);
  let problem: string | undefined = 'The process is starting';
  /** Requests that overlap share one, so that they cannot pile up on the main thread. */
  let scrape: PromiseWithResolvers<Answer> | undefined;

  channel.on('message', (message: FromMainThread) => {
    if (message.kind === 'readiness') problem = message.problem;
    else {
      scrape?.resolve(message.answer);
      scrape = undefined;
    }
  });

  const liveness = () => stallProblem(pulse.stallMs, maxStallMs);

  const readiness = () => liveness() ?? (redisAnswers() ? problem : 'Redis does not answer');

  const metrics = async (): Promise<Answer> => {
    if (!scrape) tell({ kind: 'scrape' });
    const { promise } = (scrape ??= Promise.withResolvers<Answer>());
    if (await finishesWithin(SCRAPE_MS, promise)) return promise;
    return { status: 503, body: 'The metrics were not collected in time. A job may be blocking the event loop\n' };
  };

  const fail = (error: unknown) => tell({ kind: 'failed', reason: describeError(error).message });
  serveEndpoints(address, { metrics, liveness, readiness }).then((server) => {
    server.on('error', fail);
    tell({ kind: 'listening', port: (server.address() as AddressInfo).port });
  }, fail);
}
