import { groupBy } from './checker/evidence';
import { type Findings, REASONS } from './checker/findings';
import { type History, pidOf } from './checker/history';

export type Summary = ReturnType<typeof summarize>;

function tally<T>(items: T[], keyOf: (item: T) => string) {
  return Object.fromEntries([...groupBy(items, keyOf)].map(([key, group]) => [key, group.length]));
}

/** The figures of a trial, which also show that it did what it set out to. */
export function summarize(seed: number, history: History, { violations, exemptions }: Findings) {
  const { server, span, enqueues, runs, dead, leases, maintenances } = history;
  const faults = history.faults.filter(({ tookEffect }) => tookEffect);
  const reclaimed = [...leases].filter(([, { goneBy, wasDoubted }]) => goneBy !== undefined && wasDoubted);
  const cameBack = new Map(
    reclaimed.filter(([lost, { goneBy }]) =>
      [...leases].some(([lease, { aliveAt }]) => pidOf(lease) === pidOf(lost) && aliveAt > goneBy!),
    ),
  );
  const theirRuns = runs.filter(({ lease }) => cameBack.has(lease));
  const started = new Set(theirRuns.map(({ lease, jid }) => `${lease} ${jid}`));
  const buried = enqueues.filter(({ jid }) => dead.has(jid!));
  return {
    seed,
    server,
    node: process.version,
    seconds: Math.round((span.to - span.from) / 1000),
    enqueues: tally(enqueues, ({ outcome }) => outcome),
    jobsRun: new Set(runs.map(({ jid }) => jid)).size,
    runs: tally(runs, ({ kind }) => kind),
    dead: tally(buried, ({ kind }) => kind),
    faults: faults.length,
    faultsByName: tally(faults, ({ name }) => name),
    presumedDead: reclaimed.length,
    cameBack: {
      processes: cameBack.size,
      aborted: theirRuns.filter(({ wasAborted }) => wasAborted).length,
      notStarted: [...cameBack.values()].flatMap(({ claims }) => [...claims]).filter((id) => !started.has(id)).length,
    },
    allClears: maintenances.length,
    violations: Object.fromEntries(Object.entries(violations).map(([name, { count }]) => [name, count])),
    exemptions,
  };
}

const sum = (counts: Record<string, number>) => Object.values(counts).reduce((total, count) => total + count, 0);

/** The table of docs/guarantees.md, with a column for each trial. */
export function tableOf(summaries: Summary[]) {
  const rows: Record<string, (summary: Summary) => string | number> = {
    'Server, Node': ({ server, node }) => `${server}, ${node}`,
    Seconds: ({ seconds }) => seconds,
    'Jobs acknowledged': ({ enqueues }) => enqueues.acknowledged,
    'Jobs run': ({ jobsRun }) => jobsRun,
    Faults: ({ faults }) => faults,
    'Processes presumed dead': ({ presumedDead }) => presumedDead,
    'Of those, came back': ({ cameBack }) => cameBack.processes,
    'Their running jobs, aborted': ({ cameBack }) => cameBack.aborted,
    'Their claimed jobs, never started by them': ({ cameBack }) => cameBack.notStarted,
    'Maintenances with an all-clear': ({ allClears }) => allClears,
    'Jobs in `dead`, planned to fail': ({ dead }) => dead.failing ?? 0,
    'Jobs in `dead`, others': ({ dead }) => sum({ ...dead, failing: 0 }),
    '**Jobs lost, not exempt**': ({ violations }) => violations.lost ?? 0,
    '**Other promises broken**': ({ violations }) => sum({ ...violations, lost: 0 }),
  };
  for (const name of summaries.flatMap(({ exemptions }) => Object.keys(exemptions)).sort()) {
    const [breach, reason] = name.split(': ');
    rows[`Exempt, ${breach}: ${REASONS[reason]}`] = ({ exemptions }) => exemptions[name] ?? 0;
  }
  return [
    ['Seed', ...summaries.map(({ seed }) => seed)],
    ['---', ...summaries.map(() => '---:')],
    ...Object.entries(rows).map(([name, read]) => [name, ...summaries.map((each) => read(each).toLocaleString('en'))]),
  ]
    .map((cells) => `| ${cells.join(' | ')} |\n`)
    .join('');
}
