import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type Redis from 'ioredis';
import { eventually, onCleanup, startNode, startPostgres, tempFolder } from '../../support';
import { now } from '../app/ledger';
import { enqueueMayBeLost } from '../checker/evidence';
import { type Enqueue, type Failover, type History, readLedger } from '../checker/history';
import { APP, WorkerHost } from './hosts';
import { LeaseWatch } from './lease-watch';
import { Network } from './network';
import { Operator } from './operator';
import { PATIENT } from './patience';
import { MASTER_NAME, RedisPair } from './redis-pair';
import { Saboteur } from './saboteur';

export interface Plan {
  seed: number;
  hosts: number;
  /** The load and the faults go on until both of these are reached. Jobs that a failover may have lost do not count. */
  plainJobs: number;
  faults: number;
  plainJobsPerSecond: number;
  faultGapMs: number;
  /** The trial ends after this long, whatever it has reached. */
  maxSeconds: number;
}

// How long the load goes on after the last fault, to meet a process that has just come back.
const AFTERMATH_MS = 3000;

// Keys that hold a job or something of a job's, and those among Pillion's own that may stay, if they are set to expire.
const OF_WORK = /^(queue:|schedule$|retry$|it-|pillion:(?!leases$))/;
const LASTING = /^pillion:(receipt:|cron:|starts:|waits:|maintenance:(roll_calls$|answers:))/;

/** Runs the load through the faults, lets the workers finish, and gives all that happened. */
export async function runTrial(plan: Plan): Promise<History> {
  const [redis, postgres] = await Promise.all([RedisPair.start(), startPostgres()]);
  const env = { LEDGER: tempFolder(), DATABASE_URL: postgres.url };
  const keepIn = process.env.FAULTS_KEEP;
  // As a cleanup, so that the ledger of a trial that breaks off is kept too.
  if (keepIn) onCleanup(() => fs.cpSync(env.LEDGER, `${keepIn}/${plan.seed}`, { recursive: true }));
  const operator = new Operator(`redis+sentinel://127.0.0.1:${redis.sentinel.port}/${MASTER_NAME}`, postgres.url);
  await operator.createOrganizations();
  const watch = new LeaseWatch(redis);
  const hosts: WorkerHost[] = [];
  for (let n = 1; n <= plan.hosts; n++) hosts.push(new WorkerHost(`host${n}`, await Network.start(redis), env));
  await eventually(async () => (await redis.master.client.scard('processes')) >= plan.hosts, PATIENT);

  const network = await Network.start(redis);
  const args = ['producer.js', `${plan.seed}`, `${plan.plainJobsPerSecond}`];
  const producer = startNode({ cwd: APP, args, env: { ...env, REDIS_URL: network.url } });
  await producer.waitForLog('Producing', PATIENT);
  const failovers: Failover[] = [];
  const saboteur = new Saboteur(plan.seed, { redis, postgres, watch, failovers }, hosts, { name: 'producer', network });
  const beganAt = now();
  await operator.start(plan.seed);

  const goesOn = (isEnough: boolean) => !isEnough && producer.running && now() - beganAt < plan.maxSeconds * 1000;
  const hasQuota = () => {
    const batches = producer.logs.filter(({ jobs }) => jobs) as (Enqueue & { jobs: number })[];
    const safe = batches.filter((batch) => !enqueueMayBeLost(batch, failovers));
    return safe.reduce((sum, { jobs }) => sum + jobs, 0) >= plan.plainJobs;
  };
  // Only once the faults that were dealt are over is it known how many took effect.
  do {
    do await saboteur.playRound(plan.faultGapMs);
    while (goesOn(hasQuota() && saboteur.dealt >= plan.faults));
    await saboteur.finish();
  } while (goesOn(hasQuota() && saboteur.hasInjected(plan.faults)));
  await sleep(AFTERMATH_MS);
  if ((await producer.stop()).code !== 0) throw new Error(`The producer failed:\n${producer.output}`);
  await operator.stop();
  fs.writeFileSync(`${env.LEDGER}/load-is-over`, '');

  const { client } = redis.master;
  const leftovers = await drain(client, hosts);
  const endedAt = now();
  await Promise.all(hosts.map((host) => host.close('SIGTERM')));
  return {
    ...readLedger(env.LEDGER),
    server: await redis.version(),
    span: { from: beganAt, to: endedAt },
    epochOffset: Date.now() - now(),
    dead: new Set((await client.zrange('dead', '0', '-1')).map((entry) => JSON.parse(entry).jid)),
    processes: hosts.flatMap(({ processes }) => processes.map(({ record }) => record)),
    leases: watch.leases,
    faults: saboteur.records,
    maintenances: operator.maintenances,
    failovers,
    leftovers,
  };
}

/** Waits until Redis has no trace of any job or dead process. Gives the keys that are left if that never comes. */
async function drain(client: Redis, hosts: WorkerHost[]) {
  let leftovers: string[] = [];
  const isDrained = async () => {
    const isOfLiveProcess = (key: string) =>
      key.startsWith('pillion:lease:') && hosts.some(({ current }) => key.includes(`:${current.child.pid}:`));
    const isLeft = async (key: string) => !LASTING.test(key) || (await client.pttl(key)) === -1;
    const keys = (await client.keys('*')).filter((key) => OF_WORK.test(key) && !isOfLiveProcess(key));
    const verdicts = await Promise.all(keys.map(isLeft));
    leftovers = keys.filter((_, index) => verdicts[index]);
    return leftovers.length === 0;
  };
  await eventually(isDrained, PATIENT).catch(() => {});
  return leftovers;
}
