import { PillionError } from '../../errors';
import type { Pillion } from '../../pillion';
import type { Processes } from '../processes';
import type { Queues } from '../queues';
import { checkSchema, checkServer } from './database-checks';
import { type Finding, ok, problem, type Verdict } from './finding';
import { checkQueues, checkVersions } from './fleet-checks';
import { checkConnection, checkKeyTypes, checkMemory, checkNamespaces } from './redis-checks';

type Check = [name: string, run: () => Promise<Verdict[]>];

export async function diagnose(pillion: Pillion, processes: Processes, queues: Queues): Promise<Finding[]> {
  const ofRedis = inTurn(
    [['redis', () => checkConnection(pillion)]],
    [
      ['versions', async () => checkVersions(await processes.list())],
      ['eviction', () => checkMemory(pillion)],
      ['keys', () => checkKeyTypes(pillion)],
      ['namespaces', () => checkNamespaces(pillion)],
      ['queues', async () => checkQueues(await queues.list())],
    ],
  );
  return (await Promise.all([ofRedis, diagnoseDatabase(pillion)])).flat();
}

async function diagnoseDatabase(pillion: Pillion): Promise<Finding[]> {
  const { database, organizations } = pillion;
  if (!database.isConfigured && !organizations.isConfigured) {
    return [{ check: 'postgres', ...ok('No database is configured. If the application has one, load it with -r.') }];
  }
  const checks = database.replicas.map((server): Check => ['postgres', () => checkServer(server, 'replica')]);
  if (organizations.isConfigured) checks.push(['schema', () => checkSchema(pillion)]);
  return inTurn([['postgres', () => checkServer(database.primary, 'primary')]], checks);
}

/** Without a connection, the other checks would only repeat that. */
async function inTurn(connecting: Check[], others: Check[]): Promise<Finding[]> {
  const findings = await runAll(connecting);
  return findings.some(({ status }) => status === 'problem') ? findings : [...findings, ...(await runAll(others))];
}

async function runAll(checks: Check[]): Promise<Finding[]> {
  const runOne = async ([check, run]: Check) => {
    try {
      return (await run()).map((verdict) => ({ check, ...verdict }));
    } catch (error) {
      if (error instanceof PillionError) return [{ check, ...problem(error.message) }];
      throw error;
    }
  };
  return (await Promise.all(checks.map(runOne))).flat();
}
