// The entry of the beat thread. It keeps the lease alive however long a job blocks the main thread.
import { parentPort, workerData } from 'node:worker_threads';
import { describeError } from '../../errors';
import { keys } from '../../protocol/keys';
import type { RedisAddress } from '../../redis/address';
import { Connection } from '../../redis/connection';
import { Script } from '../../redis/script';
import { Loop } from '../../support/loop';
import { handBack } from '../fetching/acknowledgement';
import { claimsAmong } from '../fetching/claim-id';
import { type EndpointsData, UNANSWERED_MS } from '../health/protocol';
import beatLua from './beat.lua';
import { leaseKeys } from './keys';
import { OutsideAcknowledger } from './outside-acknowledger';
import { processTenths, Pulse, TURN_MS } from './pulse';
import type { LeaseTiming } from './timing';

export interface BeatThreadData {
  address: RedisAddress;
  identity: string;
  /** None while the process starts, when the thread only serves the endpoints. */
  lease: string | undefined;
  endpoints: EndpointsData | undefined;
  timing: LeaseTiming;
  memory: SharedArrayBuffer;
}

export type BeatMessage =
  { kind: 'beat'; dead: string[] } | { kind: 'lapsed'; lease: string } | { kind: 'failed'; reason: string };

const STALL_MS = 3 * TURN_MS;
const RETRY_PAUSE_MS = 250;

const data = workerData as BeatThreadData;
const { address, identity, timing } = data;
const pulse = new Pulse(data.memory);
const beatScript = new Script(beatLua);
const connection = new Connection(() => address, { keepOpen: true, silenceMs: Math.max(timing.silenceMs / 3, 1000) });
const acknowledger = new OutsideAcknowledger(connection, []);
let { lease } = data;
let lastBeatAt = performance.now();
let mayJudgeFrom = 0;
/** When Redis counts as unreachable, unless the beat that is under way succeeds. */
let unreachableFrom = Infinity;

function tell(message: BeatMessage): void {
  parentPort!.postMessage(message);
}

function tellFailure(error: unknown): void {
  tell({ kind: 'failed', reason: describeError(error).message });
}

async function beat(): Promise<number | undefined> {
  const renewing = lease;
  if (!renewing) return undefined;
  unreachableFrom = Math.min(unreachableFrom, performance.now() + UNANSWERED_MS);
  const heartbeatKeys = pulse.stallMs >= STALL_MS ? [identity, keys.work(identity)] : [];
  try {
    await connection.open();
    const sentAt = performance.now();
    const sentAtTenths = processTenths();
    // What kept this process from beating may have kept the others from it too.
    if (sentAt - lastBeatAt > timing.silenceMs) mayJudgeFrom = sentAt + timing.graceMs;
    const mayJudge = sentAt >= mayJudgeFrom ? 1 : 0;
    const dead = await connection.script<string[] | null>(
      beatScript,
      renewing,
      timing.silenceMs,
      mayJudge,
      ...heartbeatKeys,
    );
    lastBeatAt = performance.now();
    unreachableFrom = Infinity;
    // Leaning to the quicker reading, since a slow one may only show that this thread had to wait for a core.
    pulse.roundTripMs = Math.min(lastBeatAt - sentAt, 2 * pulse.roundTripMs + 0.1);
    if (dead) pulse.renewLease(sentAtTenths, timing.validMs);
    tell(dead ? { kind: 'beat', dead } : { kind: 'lapsed', lease: renewing });
    return undefined;
  } catch (error) {
    mayJudgeFrom = performance.now() + timing.graceMs;
    unreachableFrom = 0;
    tellFailure(error);
    return RETRY_PAUSE_MS;
  }
}

async function handBackIfStalled(): Promise<void> {
  if (!lease || pulse.stallMs < STALL_MS) return;
  const ranges = pulse.cursors.map((cursor) => cursor.takeAll());
  if (ranges.every(({ from, to }) => from === to)) return;
  const stalled = lease;
  const claims = claimsAmong(await connection.run((redis) => redis.hkeys(leaseKeys.inFlight(stalled))));
  const unstarted = claims.filter(
    ({ capsule, number }) => number >= ranges[capsule]!.from && number < ranges[capsule]!.to,
  );
  await acknowledger.commit(
    stalled,
    unstarted.map(({ id }) => handBack(id)),
  );
}

const beats = new Loop(beat, { intervalMs: timing.beatMs, onError: tellFailure });
new Loop(handBackIfStalled, { intervalMs: TURN_MS, onError: tellFailure });

if (data.endpoints) {
  // Loaded only now, so that a thread which serves nothing starts sooner.
  const { serveFromThread } = require('../health/thread-endpoints') as typeof import('../health/thread-endpoints');
  serveFromThread(data.endpoints, pulse, () => performance.now() < unreachableFrom);
}

// The main thread sends each new lease. Listening also keeps this thread alive.
parentPort!.on('message', (renewed: string) => {
  lease = renewed;
  beats.wake();
});
