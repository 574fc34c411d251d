// What the main thread and the beat thread tell each other about the endpoints.
import type { MessagePort } from 'node:worker_threads';
import type { Answer, ListenAddress } from '../../observability/endpoints';

/** How long Redis may leave a command unanswered before the process is not ready. */
export const UNANSWERED_MS = 3000;

export interface EndpointsData {
  address: ListenAddress;
  maxStallMs: number;
  channel: MessagePort;
}

export type FromBeatThread =
  { kind: 'listening'; port: number } | { kind: 'failed'; reason: string } | { kind: 'scrape' };

export type FromMainThread = { kind: 'readiness'; problem: string | undefined } | { kind: 'metrics'; answer: Answer };
