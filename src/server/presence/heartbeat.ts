import { hostname } from 'node:os';
import { basename } from 'node:path';
import { keys } from '../../protocol/keys';
import { writeTimestamp } from '../../protocol/timestamps';
import { replies } from '../../redis/connection';
import { VERSION } from '../../support/version';
import type { Job } from '../job';
import type { CapsulePlan } from '../queue-plan';
import type { Server } from '../server';
import { describeWorkers } from './catalogue';
import type { Statistics } from './statistics';

const TTL_SECONDS = 60;
const BUSY_INTERVAL_MS = 2000;
const IDLE_INTERVAL_MS = 10_000;
// Three of Ruby's beats.
const RELISTING_MS = 30_000;
// A larger payload is listed without its arguments, rather than written to Redis again on every beat.
const MAX_LISTED_BYTES = 16_384;
const REMOTE_SIGNALS = ['TSTP', 'TERM', 'INT', 'TTIN'];

/** Shows this process, its running jobs and its counts to Sidekiq's API and Web UI, and obeys the UI's buttons. */
export class Heartbeat {
  /** Middleware may add to what the process says about itself. */
  readonly info: Record<string, unknown>;
  private last = { at: -Infinity, busy: 0, quiet: false };
  private failedAt = -Infinity;

  constructor(
    private readonly server: Server,
    private readonly statistics: Statistics,
  ) {
    this.info = describeProcess(server);
  }

  /** A Redis that was full or away has let heartbeats expire, so for a while its list may lack live processes. */
  get hasFailedLately(): boolean {
    return performance.now() - this.failedAt < RELISTING_MS;
  }

  start(): void {
    const { server } = this;
    server.every(BUSY_INTERVAL_MS, () => this.publishIfDue());
    if (server.isEmbedded) return;
    const signals = server.every(IDLE_INTERVAL_MS, () => this.obeySignals());
    server.watch(keys.signals(server.identity), () => signals.wake());
  }

  async publish(): Promise<void> {
    try {
      await this.write();
    } catch (error) {
      this.failedAt = performance.now();
      throw error;
    }
  }

  private async write(): Promise<void> {
    const { identity, isQuiet, runningJobs, redis: connection } = this.server;
    const work = keys.work(identity);
    const [isListed] = await connection.run((redis) => {
      const batch = redis.multi().hexists(identity, 'workers').unlink(work);
      runningJobs.forEach((job, slot) => batch.hset(work, slot.toString(36), describeWork(job)));
      if (runningJobs.length > 0) batch.expire(work, TTL_SECONDS);
      batch
        .sadd(keys.processes, identity)
        .hset(identity, {
          info: JSON.stringify(this.info),
          concurrency: this.server.concurrency,
          busy: runningJobs.length,
          beat: writeTimestamp(Date.now()),
          quiet: String(isQuiet),
          rss: Math.round(process.memoryUsage.rss() / 1024),
          rtt_us: Math.round(this.server.roundTripMs * 1000),
        })
        .expire(identity, TTL_SECONDS);
      this.statistics.flushInto(batch, new Date());
      return replies(batch);
    });
    // Written once, and again only if the process's hash has expired.
    if (!isListed) {
      const catalogue = describeWorkers(this.server);
      await connection.run((redis) => replies(redis.multi().hset(identity, catalogue).expire(identity, TTL_SECONDS)));
    }
    this.last = { at: performance.now(), busy: runningJobs.length, quiet: isQuiet };
  }

  private async publishIfDue(): Promise<void> {
    const { at, busy, quiet } = this.last;
    const hasNews =
      busy + this.server.runningJobs.length > 0 || quiet !== this.server.isQuiet || !this.statistics.isEmpty;
    if (hasNews || performance.now() - at >= IDLE_INTERVAL_MS) await this.publish();
  }

  private async obeySignals(): Promise<void> {
    const signals = await this.server.redis.run((redis) => redis.rpop(keys.signals(this.server.identity), 10));
    for (const signal of signals ?? []) if (REMOTE_SIGNALS.includes(signal)) process.kill(process.pid, `SIG${signal}`);
  }
}

function describeProcess({
  pillion,
  identity,
  capsules,
  queues,
  concurrency,
  isEmbedded,
}: Server): Record<string, unknown> {
  const { tag, labels = [], environment } = pillion.settings.current;
  return {
    hostname: hostname(),
    started_at: writeTimestamp(Date.now()),
    pid: process.pid,
    tag: tag ?? basename(process.cwd()),
    concurrency,
    capsules: Object.fromEntries(capsules.map((capsule) => [capsule.name, describeCapsule(capsule)])),
    queues,
    weights: capsules.map((capsule) => describeCapsule(capsule).weights),
    labels,
    identity,
    version: `pillion ${VERSION}`,
    embedded: isEmbedded,
    environment,
    pillion: VERSION,
  };
}

function describeCapsule({ concurrency, queues, weights }: CapsulePlan) {
  const mode = !weights ? 'strict' : weights.every((weight) => weight === 1) ? 'random' : 'weighted';
  return {
    concurrency,
    mode,
    weights: Object.fromEntries(queues.map((queue, index) => [queue, weights?.[index] ?? 0])),
  };
}

function describeWork(job: Job): string {
  return JSON.stringify({
    queue: job.queue,
    payload: listedPayload(job),
    run_at: Math.floor((Date.now() - (performance.now() - job.startedAt)) / 1000),
  });
}

function listedPayload(job: Job): string {
  try {
    if (job.source.entry.length <= MAX_LISTED_BYTES) return job.payloadForSet();
  } catch {
    // Ruby could not parse it, and Sidekiq 6's list of running jobs would fail on that.
  }
  return JSON.stringify({
    class: job.worker.name,
    args: ['[NOT SHOWN]'],
    jid: job.jid.toWellFormed(),
    queue: job.queue,
  });
}
