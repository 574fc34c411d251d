import { PillionError, show } from '../errors';
import type { Pillion } from '../pillion';
import { keys } from '../protocol/keys';
import { readTimestamp } from '../protocol/timestamps';
import { replies } from '../redis/connection';
import { numberFrom, objectFrom, textFrom, textsFrom } from './foreign';
import { factsOf, type JobFacts } from './jobs/describe';
import { Entry } from './jobs/entry';

const FIELDS = ['info', 'busy', 'beat', 'quiet', 'rss', 'rtt_us', 'concurrency'];
const SIGNAL_TTL_SECONDS = 60;

/** A Pillion or Ruby process, as its heartbeat describes it. */
export interface ProcessSummary {
  identity: string;
  runtime: 'pillion' | 'ruby';
  version: string | undefined;
  hostname: string | undefined;
  pid: number;
  tag: string | undefined;
  labels: string[];
  queues: string[];
  concurrency: number;
  busy: number;
  quiet: boolean;
  /** It runs inside an application, and takes no signals. */
  embedded: boolean;
  startedAt: number | undefined;
  beatAt: number | undefined;
  rssBytes: number;
  roundTripMs: number;
}

/** A job that a process's heartbeat lists as running. */
export interface RunningJob extends JobFacts {
  /** The identity of its process. */
  process: string;
  queue: string | undefined;
  startedAt: number | undefined;
}

/** The live processes, Ruby's too, as of their last heartbeats. */
export class Processes {
  /** @internal */
  constructor(private readonly pillion: Pillion) {}

  list(): Promise<ProcessSummary[]> {
    return this.pillion.redis.run(async (redis) => {
      const identities = (await redis.smembers(keys.processes)).sort();
      const commands = identities.map((identity) => ['hmget', identity, ...FIELDS]);
      const hashes = await replies<(string | null)[]>(redis.pipeline(commands));
      return identities.flatMap((identity, index) => (hashes[index]![0] ? summarize(identity, hashes[index]!) : []));
    });
  }

  /** Longest running first. */
  async running(): Promise<RunningJob[]> {
    const identities = (await this.list()).map(({ identity }) => identity);
    const commands = identities.map((identity) => ['hvals', keys.work(identity)]);
    const works = await this.pillion.redis.run((redis) => replies<string[]>(redis.pipeline(commands)));
    return identities
      .flatMap((identity, index) => works[index]!.map((json) => this.describeWork(identity, json)))
      .sort((one, other) => (one.startedAt ?? 0) - (other.startedAt ?? 0));
  }

  /** Tells a process to take no more jobs. */
  quiet(identity: string): Promise<void> {
    return this.signal(identity, 'TSTP');
  }

  /** Tells a process to finish its jobs and exit. */
  stop(identity: string): Promise<void> {
    return this.signal(identity, 'TERM');
  }

  private async signal(identity: string, signal: string): Promise<void> {
    const { redis } = this.pillion;
    const [isListed, info] = await redis.run(async (client) =>
      (await client.sismember(keys.processes, identity)) ? [true, await client.hget(identity, 'info')] : [false],
    );
    if (!isListed || !info) throw new PillionError(`No live process is named ${show(identity)}.`);
    if (objectFrom(info).embedded === true) {
      throw new PillionError(`${identity} is embedded in an application and takes no signals. Stop that application.`);
    }
    const key = keys.signals(identity);
    await redis.run((client) => replies(client.multi().lpush(key, signal).expire(key, SIGNAL_TTL_SECONDS)));
  }

  private describeWork(process: string, json: string): RunningJob {
    const { queue, payload, run_at: runAt } = objectFrom(json);
    const entry = new Entry(Buffer.from(textFrom(payload) ?? json));
    const facts = factsOf(entry, this.pillion.settings.current.maxArgumentBytes);
    return { process, queue: textFrom(queue), startedAt: readTimestamp(runAt), ...facts };
  }
}

function summarize(identity: string, [json, busy, beat, quiet, rss, rtt, concurrency]: unknown[]): ProcessSummary {
  const info = objectFrom(json);
  return {
    identity,
    runtime: info.pillion ? 'pillion' : 'ruby',
    version: textFrom(info.pillion ?? info.version),
    hostname: textFrom(info.hostname),
    pid: numberFrom(info.pid),
    tag: textFrom(info.tag),
    labels: textsFrom(info.labels),
    queues: queuesOf(info),
    concurrency: numberFrom(concurrency ?? info.concurrency),
    busy: numberFrom(busy),
    quiet: quiet === 'true' || quiet === '1',
    embedded: info.embedded === true,
    startedAt: readTimestamp(info.started_at),
    beatAt: readTimestamp(numberFrom(beat)) || undefined,
    rssBytes: numberFrom(rss) * 1024,
    roundTripMs: numberFrom(rtt) / 1000,
  };
}

function queuesOf({ queues, capsules }: Record<string, unknown>): string[] {
  const ofCapsules = Object.values(objectFrom(capsules)).flatMap((capsule) =>
    Object.keys(objectFrom(objectFrom(capsule).weights)),
  );
  return [...new Set([...textsFrom(queues), ...ofCapsules])];
}
