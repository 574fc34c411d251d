import { replies } from '../../redis/connection';
import type { Job } from '../../server/job';
import type { Server } from '../../server/server';
import { organizationIdOf } from '../../worker/context';
import { maintenanceKeys } from './keys';
import { type Answer, organizationOfRollCall, ROLL_CALL_SECONDS } from './roll-call';

const RECOUNT_MS = 50;
const RETRY_MS = 1000;
const MAX_JOBS_NAMED = 5;
// Several times what a process takes from its last commits to its exit.
const EXIT_SECONDS = 15;

/** What a process knows of one roll call. */
interface Hearing {
  /** The organization's jobs that had a slot when the call was heard, and still have it. */
  jobs: Job[];
  reading?: Pick<Answer, 'state' | 'enforced'>;
  sent?: string;
}

/**
 * Answers roll calls for one process. On hearing one it expires the gate, and in the same turn notes the
 * organization's jobs that have a slot. Any later job waits for a new gate and a new read of the row, so only
 * those noted can be past the check.
 */
export class Responder {
  private readonly hearings = new Map<string, Hearing>();

  constructor(private readonly server: Server) {}

  /** Tells in how many milliseconds to call again, if an answer is still to change. */
  async respond(): Promise<number | undefined> {
    const open = await this.server.redis.run((redis) => redis.zrange(maintenanceKeys.rollCalls, '0', '-1'));
    for (const rollCall of this.hearings.keys()) if (!open.includes(rollCall)) this.hearings.delete(rollCall);
    for (const rollCall of open) if (!this.hearings.has(rollCall)) this.hear(rollCall);
    try {
      await Promise.all([...this.hearings].map(([rollCall, hearing]) => this.answer(rollCall, hearing)));
    } catch (error) {
      this.server.reportTrouble(error);
      return RETRY_MS;
    }
    return [...this.hearings.values()].some(({ jobs }) => jobs.length > 0) ? RECOUNT_MS : undefined;
  }

  /** A process signs off before it exits, and until then the jobs that it has handed back go on running in it. */
  async signOff(): Promise<void> {
    const { isQuiet, runningJobs, identity, redis: connection } = this.server;
    const ids = new Set(isQuiet ? runningJobs.flatMap((job) => this.organizationOf(job) ?? []) : []);
    if (ids.size === 0) return;
    await connection.run((redis) => {
      const batch = redis.multi();
      for (const key of [...ids].map(maintenanceKeys.exiting)) batch.sadd(key, identity).expire(key, EXIT_SECONDS);
      return replies(batch);
    });
  }

  private hear(rollCall: string): void {
    const { gate, source } = this.server.pillion.organizations;
    const key = source.keyOf(organizationOfRollCall(rollCall));
    gate.expire();
    const jobs = key === undefined ? [] : this.server.runningJobs.filter((job) => this.organizationOf(job) === key);
    this.hearings.set(rollCall, { jobs });
  }

  private organizationOf(job: Job): string | undefined {
    const id = organizationIdOf(job);
    return id === undefined ? undefined : this.server.pillion.organizations.source.keyOf(id);
  }

  private async answer(rollCall: string, hearing: Hearing): Promise<void> {
    hearing.reading ??= await this.read(organizationOfRollCall(rollCall));
    const running = new Set(hearing.jobs.length > 0 ? this.server.runningJobs : []);
    hearing.jobs = hearing.jobs.filter((job) => running.has(job));
    const answer: Answer = {
      ...hearing.reading,
      running: hearing.jobs.length,
      jobs: hearing.jobs.slice(0, MAX_JOBS_NAMED).map((job) => `${job.payload.class} JID-${job.jid}`),
    };
    const json = JSON.stringify(answer);
    if (json === hearing.sent) return;
    const key = maintenanceKeys.answers(rollCall);
    await this.server.redis.run((redis) =>
      replies(redis.multi().hset(key, this.server.identity, json).expire(key, ROLL_CALL_SECONDS)),
    );
    hearing.sent = json;
  }

  /** Read for itself, because this process may have another database or another flag than the one that asks. */
  private async read(id: string): Promise<Pick<Answer, 'state' | 'enforced'>> {
    const { organizations } = this.server.pillion;
    const key = organizations.source.keyOf(id);
    if (key === undefined) return { state: null, enforced: false };
    return { state: (await organizations.stateOf(key)) ?? null, enforced: await organizations.isEnforced(key) };
  }
}
