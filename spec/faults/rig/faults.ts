import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, type startPostgres } from '../../support';
import type { FaultProxy } from '../../support/proxy';
import type { seededRandom } from '../app/random';
import type { Failover } from '../checker/history';
import type { WorkerHost } from './hosts';
import type { LeaseWatch } from './lease-watch';
import type { Network } from './network';
import { PATIENT } from './patience';
import type { RedisPair } from './redis-pair';

export interface Stage {
  redis: RedisPair;
  postgres: Awaited<ReturnType<typeof startPostgres>>;
  watch: LeaseWatch;
  failovers: Failover[];
}

interface Aim extends Stage {
  /** For a fault of a worker's host. */
  host: WorkerHost;
  /** For a fault of a worker's or the producer's network. */
  network: Network;
  random: ReturnType<typeof seededRandom>;
}

export interface Fault {
  /** How many of these a round has. */
  count: number;
  /** A `host` is its process and its network together. Faults of the same part wait for each other. */
  part: 'process' | 'network' | 'host' | 'clock' | 'redis' | 'postgres';
  /** Whose network, if not anyone's. */
  only?: 'producer' | 'workers';
  /** Resolves when the fault is over, to false if it found nothing to hit. */
  inject(aim: Aim): unknown;
}

const HOUR_MS = 3_600_000;

export const FAULTS: Record<string, Fault> = {
  'kill -9': { count: 3, part: 'process', inject: (aim) => replaceProcess(aim, 'SIGKILL') },
  TERM: { count: 2, part: 'process', inject: (aim) => replaceProcess(aim, 'SIGTERM') },
  SIGSTOP: {
    count: 2,
    part: 'process',
    async inject({ host, random }) {
      const { child } = host.current;
      child.kill('SIGSTOP');
      await sleep(random.between(200, 5000));
      child.kill('SIGCONT');
    },
  },
  'SIGSTOP until presumed dead': {
    count: 1,
    part: 'host',
    async inject(aim) {
      await lingerUnderLease(aim);
      await aim.host.order('freeze');
      await presumedDeath(aim).finally(() => aim.host.current.child.kill('SIGCONT'));
      await aim.host.outlastLingering();
    },
  },
  'half-open until presumed dead': {
    count: 1,
    part: 'host',
    async inject(aim) {
      await lingerUnderLease(aim);
      await disturb(
        aim.network,
        (proxy) => proxy.halfOpen(),
        () => presumedDeath(aim),
      );
      await aim.host.outlastLingering();
    },
  },
  'half-open connections': { count: 2, part: 'network', inject: (aim) => disturbBriefly(aim, (to) => to.halfOpen()) },
  'refused connections': { count: 2, part: 'network', inject: (aim) => disturbBriefly(aim, (to) => to.refuse()) },
  'dropped connections': {
    count: 5,
    part: 'network',
    inject: ({ network }) => network.proxies.forEach((proxy) => proxy.drop()),
  },
  'delayed connections': {
    count: 3,
    part: 'network',
    inject: (aim) => {
      const ms = aim.random.pick([5, 50, 300, 1500]);
      return disturbBriefly(aim, (proxy) => proxy.delay(ms));
    },
  },
  // Deduplication would hide a second copy of some jobs, and most exchanges of an idle process commit nothing.
  'lost reply to a push': {
    count: 3,
    part: 'network',
    only: 'producer',
    inject: (aim) => loseReply(aim, [/"class":"plain"/, /"class":"scheduled"/]),
  },
  'lost reply to a worker': {
    count: 5,
    part: 'network',
    only: 'workers',
    inject: (aim) => loseReply(aim, [/"done":\["/, /"acknowledgements":\[\{/, /"admissions":\[\{/, /pillion:receipt:/]),
  },
  'script flush': { count: 3, part: 'redis', inject: ({ redis }) => redis.master.client.script('FLUSH') },
  maxmemory: {
    count: 1,
    part: 'redis',
    async inject({ redis: { master }, random }) {
      await master.client.config('SET', 'maxmemory', '1');
      await sleep(random.between(500, 3000));
      await master.client.config('SET', 'maxmemory', '0');
    },
  },
  'Redis restart': {
    count: 1,
    part: 'redis',
    async inject({ redis: { master }, random }) {
      await master.kill();
      await sleep(random.between(0, 2000));
      await master.start();
    },
  },
  'Sentinel failover': {
    count: 1,
    part: 'redis',
    inject: async ({ redis, failovers, random }) => failovers.push(await redis.crashOver(random.between(0, 300))),
  },
  'Sentinel failover with two masters': {
    count: 1,
    part: 'redis',
    inject: async ({ redis, failovers, random }) => failovers.push(await redis.switchOver(random.between(0, 500))),
  },
  'Postgres restart': {
    count: 1,
    part: 'postgres',
    async inject({ postgres, random }) {
      await postgres[random.pick(['stop', 'kill'])]();
      await sleep(random.between(0, 2000));
      await postgres.start();
    },
  },
  'skewed clock': {
    count: 3,
    part: 'clock',
    inject: ({ host, random }) => host.skewClock(random.pick([-1, 1]) * random.pick([45_000, HOUR_MS, 50 * HOUR_MS])),
  },
};

async function replaceProcess({ host, random }: Aim, signal: 'SIGKILL' | 'SIGTERM') {
  await host.order('linger');
  await sleep(random.between(0, 300));
  host.replace(signal);
}

/** A new process may have its lease only on a master that is about to be lost, and so have none to lose. */
async function lingerUnderLease({ host, watch }: Aim) {
  await eventually(() => watch.hasSeen(host.current.child.pid!), PATIENT);
  await host.order('linger');
}

/** Waits until the host's process has lost its lease. */
async function presumedDeath({ host, watch }: Aim) {
  await eventually(() => watch.hasLostLease(host.current.child.pid!), PATIENT);
}

async function disturb(network: Network, begin: (proxy: FaultProxy) => void, end: () => Promise<unknown>) {
  network.proxies.forEach(begin);
  await end().finally(() => network.restore());
}

function disturbBriefly({ network, random }: Aim, begin: (proxy: FaultProxy) => void) {
  return disturb(network, begin, () => sleep(random.between(300, 3000)));
}

/** Redis runs the next request of one of these kinds, and the reply never arrives. */
async function loseReply({ network, random }: Aim, kinds: RegExp[]) {
  const kind: RegExp = random.pick(kinds);
  const keepOpen = random.pick([false, false, true]);
  let isArmed = true;
  const matches = (request: string) => isArmed && kind.test(request) && !(isArmed = false);
  const lost = network.proxies.map((proxy) => proxy.swallowReply(matches, { keepOpen }).then(() => true));
  const wasLost = await Promise.race([...lost, sleep(8000, false, { ref: false })]);
  isArmed = false;
  return wasLost;
}
