import type { AddressInfo } from 'node:net';
import type { Command } from 'commander';
import { describeError, PillionError } from '../../errors';
import { cannotListen, serveEndpoints, stallProblem } from '../../observability/endpoints';
import type { Pillion } from '../../pillion';
import { ignore } from '../../support/promises';
import type { QueueGroup } from '../fleet';
import { addApplicationFlags, addExamples, positiveInteger } from '../flags';
import { loadApplication, withWorkers } from '../load-application';
import { reportStrayRejection } from '../serve';
import { addServerFlags, optionsFrom, type ServerFlags } from '../server-flags';
import { Signals } from '../signals';
import type { Cluster } from '../supervision/cluster';
import { formatTable } from '../table';

interface ClusterFlags extends ServerFlags {
  processes?: number;
  maxMemory?: number;
  dryRun?: boolean;
}

const MAX_PROCESSES = 512;

export function define(command: Command): void {
  addServerFlags(addApplicationFlags(command))
    .argument('[groups...]', "the queues of each process, such as a,b, or '*' for all (default: queue_groups)")
    .option('-n, --processes <count>', 'how many processes each group gets (default: 1)', positiveInteger)
    .option('--max-memory <MB>', 'replace a process whose resident memory passes this', positiveInteger)
    .option('-d, --dry-run', 'show the processes and start none')
    .action(runCluster);
  addExamples(command, {
    'Four processes that each serve every queue': "pillion cluster '*' -n 4 -r ./workers",
    'One process for "urgent", and one that checks "mail" twice as often as "exports"':
      'pillion cluster urgent mail,mail,exports -r ./workers',
  });
}

async function runCluster(
  given: string[],
  { processes = 1, maxMemory, dryRun, ...flags }: ClusterFlags,
): Promise<void> {
  const signals = new Signals();
  process.on('SIGHUP', ignore).on('unhandledRejection', (reason) => void reportStrayRejection(reason));
  // As it is before the application loads a .env file, so that each child reads that file afresh.
  const env = { ...process.env };
  const application = await Promise.race([loadApplication(flags, optionsFrom(flags)), signals.stopRequested]);
  if (!application) return;
  const { pillion } = withWorkers(application);

  const groups = (await import('../fleet.js')).queueGroups(pillion, given);
  if (groups.length * processes > MAX_PROCESSES) {
    throw new PillionError(`That makes ${groups.length * processes} processes, and the limit is ${MAX_PROCESSES}.`);
  }
  const members = groups.flatMap((group) => Array.from({ length: processes }, () => group));
  if (dryRun) return showPlan(pillion, members);

  const { Cluster } = await import('../supervision/cluster.js');
  const cluster = new Cluster({
    logger: pillion.logger,
    env,
    maxMemoryMb: maxMemory,
    members: members.map(({ name = '', queues }) => ({
      title: `pillion ${name}`.trim(),
      flags: { ...flags, queue: queues },
    })),
  });
  await openEndpoints(pillion, cluster);
  try {
    const started = cluster.start();
    signals.forwardTo(cluster, pillion);
    process.on('SIGHUP', () => cluster.restart());
    await Promise.race([started.then(() => cluster.finished), signals.stopRequested]);
  } finally {
    await cluster.stop();
  }
}

async function showPlan(pillion: Pillion, members: QueueGroup[]): Promise<void> {
  const { capsulesOf, localRoutes, servedQueues } = await import('../fleet.js');
  const rows = members.flatMap((group, index) =>
    capsulesOf(pillion, group).map(({ name, concurrency, queues, weights }) => {
      const listed = queues.map((queue, position) => (weights ? `${queue},${weights[position]}` : queue));
      return [`${index + 1}`, name, `${concurrency}`, listed.join(' ')];
    }),
  );
  console.log(formatTable([['PROCESS', 'CAPSULE', 'CONCURRENCY', 'QUEUES'], ...rows]));

  const served = servedQueues(pillion, members);
  const unserved = localRoutes(pillion).filter(({ queue }) => !served.has(queue));
  if (unserved.length === 0) return;
  console.log(
    `\n${formatTable([['NOT SERVED', 'QUEUE'], ...unserved.map(({ worker, queue }) => [worker.name, queue])])}`,
  );
}

async function openEndpoints(pillion: Pillion, cluster: Cluster): Promise<void> {
  const { metricsHost: host, metricsPort: port, maxStall } = pillion.settings.current;
  if (port === undefined) return;
  const liveness = () => stallProblem(cluster.stallMs, maxStall * 1000);
  const server = await serveEndpoints(
    { host, port },
    { metrics: () => cluster.metrics.answer(), liveness, readiness: () => liveness() ?? cluster.readinessProblem },
  ).catch((error: unknown) => {
    throw cannotListen({ host, port }, describeError(error).message);
  });
  server.on('error', (error) => void pillion.reportError(error));
  pillion.logger.info(
    { host, port: (server.address() as AddressInfo).port },
    'Serving /metrics, /liveness and /readiness',
  );
}
